"""Writes every generated file under the working directory. Usage: generator SRCDIR VERSION"""

import sys
from pathlib import Path

from .abi_entry import abi_source
from .abi_values import values_header
from .c_entry import chapter_source
from .constants import read_constants
from .fortran_modules import fortran_outputs
from .headers import c_headers
from .manual import Manual
from .source import TableError
from .table import read_chapter
from .unbuilt import unbuilt_page


def generate(top: Path, version: str) -> dict[str, str]:
    """The text of each output, by its path."""
    constants = read_constants(top / "src/binding/constants.def")
    chapters = [read_chapter(path) for path in sorted(top.glob("src/binding/api/*.def"))]

    outputs = {f"src/binding/generated/{c.name}.c": chapter_source(c) for c in chapters}
    outputs["src/binding/generated/unbuilt.md"] = unbuilt_page(chapters)
    outputs["src/binding/generated/abi.c"] = abi_source(chapters)
    outputs["src/binding/generated/abi_values.h"] = values_header(constants)
    outputs |= c_headers(top, version, constants, chapters)
    outputs |= fortran_outputs(top, constants, chapters)
    pages = Manual(top / "src/binding/manual.def", chapters).pages(version)
    outputs |= {f"src/binding/generated/man/{name}": text for name, text in pages.items()}
    return outputs


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def main() -> None:
    top, version = sys.argv[1:]
    try:
        outputs = generate(Path(top), version)
    except TableError as error:
        sys.exit(str(error))
    for path, text in outputs.items():
        write_if_changed(Path(path), text)


if __name__ == "__main__":
    main()
