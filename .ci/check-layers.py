#!/usr/bin/env python3
"""Checks that no file under the given src folder includes a header of a higher layer."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What each layer may include, besides itself and <mpi.h>.
BELOW: dict[str, set[str]] = {
    "binding": {"mpir", "coll", "adi", "pmi", "model", "util"},
    "mpir": {"coll", "adi", "pmi", "model", "util"},
    "calibrate": {"tools", "model", "util"},
    "coll": {"mpir", "adi", "pmi", "model", "util"},
    "adi": {"pmi", "model", "util"},
    "launch": {"pmi", "model", "util"},
    "model": {"util"},
    "pmi": {"util"},
    "tools": {"adi", "model", "util"},
    "tune": {"tools", "coll", "mpir", "adi", "model", "util"},
    "util": set(),
}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def faults(source: Path) -> Iterator[str]:
    files = sorted(path for path in source.glob("*/**/*") if path.suffix in (".c", ".h", ".def"))
    if not files:
        yield f"{source} holds no source files"
    for path in files:
        layer = path.relative_to(source).parts[0]
        if layer not in BELOW:
            yield f"{path}: the layer {layer} is not in {Path(__file__).name}"
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            include = INCLUDE.match(line)
            if not include:
                continue
            parts = include[1].split("/")
            if "." in parts or ".." in parts:
                yield f'{path}:{number}: write {include[1]} as "layer/file.h"'
            elif parts[0] in BELOW.keys() - BELOW[layer] - {layer}:
                yield f"{path}:{number}: {layer} may not include {include[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
