"""The page that lists the calls that are not built."""

import textwrap

from .c_syntax import COLUMNS
from .table import Chapter

INTRODUCTION = """\
# Calls that are not built

The library exports these so that programs load. Each raises `MPI_ERR_UNSUPPORTED_OPERATION`, as
does its large-count form; the few that return a handle or an address return a null one.
`make update-unbuilt` writes this page from the API table."""


def unbuilt_page(chapters: list[Chapter]) -> str:
    blocks = [INTRODUCTION]
    for chapter in chapters:
        if names := sorted(f"`{p.symbol()}`" for p in chapter.procedures if not p.built):
            blocks += [f"## {chapter.name}", textwrap.fill(", ".join(names), COLUMNS)]
    return "\n\n".join(blocks) + "\n"
