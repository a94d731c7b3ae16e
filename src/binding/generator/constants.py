"""Reads constants.def and writes its rows as C macros."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .source import TableError, table_lines


@dataclass
class Section:
    """Constants of one C type."""

    c_type: str
    title: str
    values: dict[str, str] = field(default_factory=dict)
    # Those that the standard ABI has, with their values there.
    standard: dict[str, str] = field(default_factory=dict)


def read_constants(path: Path) -> list[Section]:
    sections: list[Section] = []
    for where, line in table_lines(path):
        if heading := re.fullmatch(r"\[(.+)\] (.+)", line):
            sections.append(Section(heading[1], heading[2]))
        elif sections and (row := re.fullmatch(r"(\w+) +(-?\w+)(?: +(-?\d+))?", line)):
            sections[-1].values[row[1]] = row[2]
            if row[3]:
                sections[-1].standard[row[1]] = row[3]
        else:
            raise TableError(where, "expected '[type] title' or 'NAME value [value]'")
    return sections


def c_value(c_type: str, value: str) -> str:
    if c_type != "int":
        return f"(({c_type}){value})"
    return f"({value})" if value.startswith("-") else value


def c_macros(sections: list[Section], prefix: str, standard: bool = False) -> str:
    """The definitions of the constants whose names start with `prefix`."""
    blocks = []
    for section in sections:
        macros = [
            f"#define {name} {c_value(section.c_type, value)}"
            for name, value in (section.standard if standard else section.values).items()
            if name.startswith(prefix)
        ]
        if macros:
            blocks.append("\n".join([f"/* {section.title} */", *macros]))
    return "\n\n".join(blocks)
