"""Builds the benchmark for a library and an interface, the same way for all."""

from __future__ import annotations

import hashlib
import os
import shlex
import subprocess
from pathlib import Path

from libraries import Failure, Library
from rows import FORTRAN

SOURCES = Path(__file__).resolve().parent


def tool(variable: str, default: str) -> list[str]:
    return shlex.split(os.environ.get(variable) or default)


def product_of(recipe: list[str], name: str, folder: Path) -> Path:
    return folder / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}"


def make(name: str, command: list[str], inputs: list[Path], folder: Path) -> Path:
    """Runs the compiler, unless `folder` has what it would make."""
    product = product_of(command, name, folder)
    if not product.exists() or any(path.stat().st_mtime > product.stat().st_mtime
                                   for path in inputs):
        try:
            subprocess.run([*command, "-o", str(product)], cwd=folder, capture_output=True,
                           text=True, check=True)
        except subprocess.CalledProcessError as failure:
            raise Failure(f"the benchmark does not compile:\n{failure.stderr}") from None
        except FileNotFoundError:
            raise Failure(f"the compiler {command[0]} is not installed") from None
    return product


def python_script(library: Library, folder: Path) -> Path:
    """mpi4py would find the library beside it, unless another is loaded first."""
    words = ["env", f"LD_PRELOAD={(library.loaded or library.linked) / 'libmpi.so'}",
             str(library.python), "-B", str(SOURCES / "python_cases.py")]
    script = product_of(words, "bench-mpi4py", folder)
    script.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    script.chmod(0o755)
    return script


def build(library: Library, folder: Path, interface: str = "c") -> Path:
    if interface == "mpi4py":
        return python_script(library, folder)
    maker = library.linked.parent.name
    includes = [f"-I{path}" for path in library.includes]
    sources = sorted(SOURCES.glob("*.c"))
    headers = [path for place in (SOURCES, *library.includes) for path in place.glob("*.h")]
    compiler = [*tool("CC", "cc"), *tool("CFLAGS", "-g"), "-O3", "-pthread"]
    abi_flags = library.abi_flags if interface == "abi" else None
    objects = [make(f"cases-{maker}", [*compiler, "-r", *(abi_flags or []), *includes,
                                       *map(str, sources)], sources + headers, folder)]
    needed = ["-lmpi_abi" if abi_flags else "-lmpi"]
    if interface in FORTRAN:
        # mpif.h has no interfaces, so one call may take arrays of several ranks.
        compiler = [*tool("FC", "gfortran"), "-O3", "-pthread", "-fallow-argument-mismatch"]
        kernels = SOURCES / "kernels.F90"
        modules = [f"-I{library.modules}"] if library.modules else includes
        objects.append(make(f"kernels-{maker}",
                            [*compiler, "-c", f"-DBINDING_{interface}", *modules, str(kernels)],
                            [kernels, *headers], folder))
        needed = [*library.fortran_flags.split(), *needed]
    return make(f"bench-{maker}-{interface}",
                [*compiler, *map(str, objects), f"-L{library.linked}", *needed,
                 "-Wl,--enable-new-dtags,--allow-shlib-undefined",
                 "-Xlinker", "-rpath", "-Xlinker", str(library.linked)], objects, folder)
