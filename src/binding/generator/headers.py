"""The C headers, from their templates. `@if mpich@`, `@else@` and `@end@` choose by ABI."""

import re
from collections.abc import Callable
from pathlib import Path

from .abi_entry import in_standard_abi
from .c_syntax import prototype
from .constants import Section, c_macros
from .table import Chapter, Procedure

CHOICE = re.compile(r"@if mpich@\n(.*?)@else@\n(.*?)@end@\n", re.DOTALL)


def prototypes(chapters: list[Chapter], declares: Callable[[Procedure], bool]) -> str:
    blocks = []
    for twin in ("", "P"):
        for chapter in chapters:
            heads = [
                prototype(procedure, large, twin, ";")
                for procedure in filter(declares, chapter.procedures)
                for large in procedure.widths
            ]
            if heads:
                title = f"/* {'Profiling twins' if twin else 'Procedures'}: {chapter.name} */"
                blocks.append("\n".join([title, *heads]))
    return "\n\n".join(blocks)


def c_headers(
    top: Path, version: str, constants: list[Section], chapters: list[Chapter]
) -> dict[str, str]:
    def fill(name: str, standard: bool) -> str:
        def declares(p: Procedure) -> bool:
            """Only the extensions that work, as builds probe for those."""
            here = p.prefix == f"{name.upper()}_" and (p.built or name == "mpi")
            return here and (in_standard_abi(p) or not standard)

        template = (top / f"include/{name}.h.in").read_text(encoding="utf-8")
        return (
            CHOICE.sub(r"\2" if standard else r"\1", template)
            .replace("@abi@", "the standard ABI" if standard else "the MPICH ABI")
            .replace("@version@", version)
            .replace("@constants@", c_macros(constants, f"{name.upper()}_", standard))
            .replace("@procedures@", prototypes(chapters, declares))
        )

    return {
        f"include/{'mpi_abi/' * standard}{name}.h": fill(name, standard)
        for name in ("mpi", "mpix")
        for standard in (False, True)
    }
