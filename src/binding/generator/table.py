"""Reads api/*.def into procedures. Knows no language or ABI."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from .kinds import KINDS, Kind
from .source import TableError, table_lines

MODIFIERS = {
    "by_pointer", "in_place", "large_only", "mutable", "optional", "own_block", "unchecked",
}  # fmt: skip
PLACES = {"@root", "@leaf", "@active", "@after_first", "@operand"}
FLAGS = {
    "anytime", "calls", "dialect", "errors", "hot", "identity", "no_large", "strict", "tells_form",
    "three_forms", "tool", "unbuilt", "unlocked",
}  # fmt: skip

ROW = re.compile(
    r"(?P<name>\w+)\((?P<parameters>.*?)\)(?: -> (?P<returns>\w+))?(?P<flags>(?: \w+(\(\w+\))?)*)"
)
PARAMETER = re.compile(
    r"(?:(?P<direction>out|inout|free) )?(?P<name>\w+)(?::(?P<kind>\w+)(?:\((?P<type>.+)\))?)?"
    r"(?:\[(?P<length>\w*)\])?(?P<modifiers>(?: @?\w+)*)"
)


@dataclass(frozen=True)
class Parameter:
    name: str
    direction: str  # in, out, inout or free
    kind_name: str
    kind: Kind
    # None for a scalar, empty if unknown. For `data`, the number of blocks.
    length: str | None
    modifiers: frozenset[str]
    # The ranks on which it is significant, if not all.
    place: str | None

    @property
    def is_array(self) -> bool:
        return self.length is not None and self.kind_name != "data"


@dataclass(frozen=True)
class Procedure:
    where: str
    prefix: str  # MPI_ or MPIX_
    name: str
    parameters: tuple[Parameter, ...]
    # None if it returns an error code.
    returns: Parameter | None
    # Each flag's argument, or an empty string.
    flags: dict[str, str]

    @property
    def built(self) -> bool:
        return "unbuilt" not in self.flags

    @property
    def core_name(self) -> str:
        return "MPIR_" + self.flags.get("calls", self.name)

    @property
    def widths(self) -> list[bool]:
        """For each of its forms, whether that is the large one."""
        has_large = any(p.kind.large_type for p in self.parameters)
        return [False, True] if has_large and "no_large" not in self.flags else [False]

    def symbol(self, large: bool = False) -> str:
        return self.prefix + self.name + ("_c" if large else "")

    def first(self, *kind_names: str, after: Parameter | None = None) -> Parameter | None:
        """The first parameter of one of these kinds that is not an output."""
        start = self.parameters.index(after) + 1 if after else 0
        rest = self.parameters[start:]
        return next((p for p in rest if p.kind_name in kind_names and p.direction != "out"), None)

    @property
    def comm(self) -> Parameter | None:
        """The communicator that the call works on."""
        return self.first("comm", "intracomm", "intercomm", "topocomm")


@dataclass
class Chapter:
    name: str
    includes: list[str] = field(default_factory=list)
    procedures: list[Procedure] = field(default_factory=list)


def parse_parameter(where: str, text: str) -> Parameter:
    match = PARAMETER.fullmatch(text.strip())
    if not match:
        raise TableError(where, f"cannot read the parameter '{text}'")
    kind_name = match["kind"] or match["name"]
    if kind_name not in KINDS:
        raise TableError(where, f"unknown kind '{kind_name}'")
    kind = replace(KINDS[kind_name], c_type=match["type"] or KINDS[kind_name].c_type)
    words = frozenset(match["modifiers"].split())
    if unknown := words - MODIFIERS - PLACES:
        raise TableError(where, f"unknown modifier '{min(unknown)}'")
    place = min(words & PLACES, default=None)
    direction = match["direction"] or "in"
    return Parameter(match["name"], direction, kind_name, kind, match["length"], words, place)


def parse_flags(where: str, text: str) -> dict[str, str]:
    flags = dict(re.findall(r"(\w+)(?:\((\w+)\))?", text))
    if unknown := flags.keys() - FLAGS:
        raise TableError(where, f"unknown flag '{min(unknown)}'")
    return flags


def parse_row(where: str, line: str, defaults: dict[str, str]) -> Procedure:
    match = ROW.fullmatch(re.sub(r"\s+", " ", line))
    if not match:
        raise TableError(where, "expected 'Name(parameters) flags'")
    prefix = "MPIX_" if match["name"].startswith("MPIX_") else "MPI_"
    return Procedure(
        where,
        prefix,
        match["name"].removeprefix(prefix),
        tuple(parse_parameter(where, text) for text in match["parameters"].split(",") if text),
        parse_parameter(where, match["returns"]) if match["returns"] else None,
        defaults | parse_flags(where, match["flags"]),
    )


def all_forms(row: Procedure) -> list[Procedure]:
    """A collective's row stands for its nonblocking and persistent forms too."""
    if "three_forms" not in row.flags:
        return [row]
    info = parse_parameter(row.where, "info optional")
    request = parse_parameter(row.where, "out request")
    return [
        row,
        replace(row, name="I" + row.name.lower(), parameters=(*row.parameters, request)),
        replace(row, name=row.name + "_init", parameters=(*row.parameters, info, request)),
    ]


def read_chapter(path: Path) -> Chapter:
    chapter = Chapter(path.stem)
    defaults: dict[str, str] = {}
    for where, line in table_lines(path):
        word, _, rest = line.partition(" ")
        if word == "include":
            chapter.includes += rest.split()
        elif word == "default":
            defaults = parse_flags(where, rest)
        else:
            chapter.procedures += all_forms(parse_row(where, line, defaults))
    return chapter
