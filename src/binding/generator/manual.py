"""A manual page for each call that is built, from its row and its entry in manual.def."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from .c_syntax import prototype
from .source import TableError, table_lines
from .table import Chapter, Parameter, Procedure

NONBLOCKING = """Starts {0} and returns at once. Leave the buffers alone until MPI_Wait or MPI_Test
has completed the request."""
PERSISTENT = """Prepares {0} for repeated use. MPI_Start begins each round, MPI_Wait or MPI_Test
completes it, and MPI_Request_free frees the request."""
BEGIN = "Begins {0}, for the matching _end call to complete. A file can have one under way."
END = "Completes the {0} that the matching _begin call started."
RENAMED = "Does the same as {0}, which has replaced it."
DIRECTIONS = {"in": "in", "out": "out", "inout": "in and out", "free": "in; becomes null"}
NOTES = {
    "in_place": "May be MPI_IN_PLACE, which uses the other buffer for both.",
    "optional": "May be null.",
    "large_only": "Only in the _c form.",
    "@root": "Matters only at the root.",
}


def roff(text: str) -> str:
    return re.sub(r"(?m)^([.'])", r"\\&\1", text.replace("\\", r"\e").replace("-", r"\-"))


class Manual:
    def __init__(self, path: Path, chapters: list[Chapter]) -> None:
        rows = [line.partition(" ") for _, line in table_lines(path)]
        self.entries = {pattern: text for pattern, _, text in rows}
        self.procedures = [p for chapter in chapters for p in chapter.procedures if p.built]
        self.names = {p.name for p in self.procedures}

    def entry(self, name: str) -> str | None:
        """A name that is spelled out wins over any pattern."""
        sort = (p for p in self.entries if p.startswith(":") == name.startswith(":"))
        matches = (self.entries[pattern] for pattern in sort if fnmatchcase(name, pattern))
        return self.entries.get(name) or next(matches, None)

    def relative(self, procedure: Procedure) -> tuple[str, str] | None:
        """The call that this one is a form of, and the words for that form."""
        name = procedure.name
        blocking = re.sub(r"^I(.)", lambda m: m[1].upper(), name).replace("File_i", "File_")
        forms = [(blocking, NONBLOCKING), (name.removesuffix("_init"), PERSISTENT)]
        forms += [(name.removesuffix("_begin"), BEGIN), (name.removesuffix("_end"), END)]
        forms += [(procedure.flags.get("calls", name), RENAMED)]
        return next((form for form in forms if form[0] != name and form[0] in self.names), None)

    def paragraphs(self, procedure: Procedure) -> list[str]:
        relative = None if procedure.name in self.entries else self.relative(procedure)
        text = self.entry(relative[0] if relative else procedure.name)
        if not text:
            raise TableError(procedure.where, f"manual.def does not say what {procedure.name} does")
        if not relative:
            return [text]
        other = f"MPI_{relative[0]}"
        return [relative[1].format(other), f"{other} {text[0].lower()}{text[1:]}"]

    def argument(self, p: Parameter) -> list[str]:
        notes = [self.entry(f":{p.name}") or self.entry(f":{p.kind_name}") or ""]
        if p.kind_name == "status" and p.direction == "out":
            notes += [f"May be MPI_STATUS{'ES' * p.is_array}_IGNORE."]
        notes += [note for modifier, note in NOTES.items() if modifier in p.modifiers]
        text = " ".join(filter(None, [f"({DIRECTIONS[p.direction]})", *notes]))
        return [".TP", f".I {p.name}", roff(text)]

    def page(self, procedure: Procedure, version: str) -> str:
        symbols = [procedure.symbol(large) for large in procedure.widths]
        paragraphs = self.paragraphs(procedure)
        summary = re.split(r"\.(?:\s|$)", paragraphs[0])[0]
        lines = [
            f'.TH {symbols[0]} 3 "" "Meridian MPI {version}"',
            ".SH NAME",
            f"{', '.join(symbols)} \\- {roff(summary[0].lower() + summary[1:])}",
            ".SH SYNOPSIS",
            ".nf",
            f"#include <{procedure.prefix[:-1].lower()}.h>",
            *("\n" + prototype(procedure, large, "", ";", 70) for large in procedure.widths),
            ".fi",
            ".SH DESCRIPTION",
            "\n.PP\n".join(map(roff, paragraphs)),
        ]
        if len(symbols) > 1:
            lines += [".PP", "The _c form takes counts and displacements of 64 bits."]
        if "anytime" in procedure.flags:
            lines += [".PP", "It may be called before MPI_Init and after MPI_Finalize."]
        if parameters := [p for p in procedure.parameters if p.kind_name != "varargs"]:
            lines += [".SH ARGUMENTS", *(line for p in parameters for line in self.argument(p))]
        if not procedure.returns:
            lines += [".SH RETURN VALUE", "MPI_SUCCESS, or an error code."]
            if procedure.flags.get("errors") != "return":
                lines += ["An error handler runs first. Except for files, its default is fatal."]
        return "\n".join([*lines, ".SH SEE ALSO", ".BR mpicc (1),", ".BR mpiexec (1)", ""])

    def pages(self, version: str) -> dict[str, str]:
        """By file name. A _c form's page only refers to the other's."""
        pages = {}
        for procedure in self.procedures:
            name = f"{procedure.symbol()}.3"
            pages[name] = self.page(procedure, version)
            if True in procedure.widths:
                pages[f"{procedure.symbol(True)}.3"] = f".so man3/{name}\n"
        return pages
