"""The applications: how to start each, and what its right result is."""

from __future__ import annotations

import re
import shutil
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

INPUTS = Path(__file__).resolve().parent / "inputs"
DEBIAN = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or "")
DEBIAN_MPIEXEC = Path("/usr/bin/mpiexec.mpich")

Check = Callable[[str], None]  # takes the job's output


class Wrong(Exception):
    """A job failed, or gave a wrong result."""


@dataclass(frozen=True)
class Job:
    command: list[str]
    check: Check
    prepare: Callable[[Path, int], object] = lambda work, ranks: None
    timed: bool = True


@dataclass(frozen=True)
class Application:
    mpiexec: Path  # of the MPICH that it was packaged with
    jobs: list[Job]
    settings: dict[str, str] = field(default_factory=dict)
    mpich_settings: dict[str, str] = field(default_factory=dict)


def says(pattern: str, never: str = r"(?!)") -> Check:
    def check(output: str) -> None:
        if complaint := re.search(never, output):
            raise Wrong(f"it said '{complaint[0]}'")
        if not re.search(pattern, output):
            raise Wrong(f"it did not say '{pattern}'")
    return check


def gives(*values: tuple[str, float, float]) -> Check:
    """Each value is a label, the number that follows it last, and the error allowed."""
    def check(output: str) -> None:
        for label, right, error in values:
            found = re.findall(label + r"\s*(-?\d+\.\d+(?:[eE][-+]?\d+)?)", output)
            if not found or abs(float(found[-1]) - right) > error:
                raise Wrong(f"'{label}' is {found[-1] if found else 'missing'}, not {right}")
    return check


def shrink_grids(text: str, ranks: int) -> str:
    """ScaLAPACK's inputs are for 4 ranks, and its testers skip a grid that is too large."""
    def shrink(lines: re.Match[str]) -> str:
        rows = [min(int(p), ranks) for p in lines[1].split()]
        columns = [min(int(q), ranks // p) for p, q in zip(rows, lines[2].split())]
        return "".join(f"{' '.join(map(str, side))}\n" for side in (rows, columns))
    return re.sub(r"^([\d \t]+)values of P\b.*\n([\d \t]+)values of Q\b.*\n", shrink, text,
                  flags=re.M)


def scalapack() -> list[Job]:
    """The testers check their own residuals."""
    folder = DEBIAN / "scalapack/mpich-tests"

    def prepare(work: Path, ranks: int) -> None:
        for source in [*folder.glob("*.dat"), *folder.glob("PBLAS/*.dat")]:
            (work / source.name).write_text(shrink_grids(source.read_text(), ranks))

    residuals = says(r"\b[1-9]\d* tests completed and passed",
                     never=r"\b[1-9]\d* tests completed and failed|FAILED")
    kernels = says(r"\|  P\w+ +\d+ +[1-9]", never=r"\|  P\w+ +\d+ +\d+ +[1-9]|\*\*\*ERROR")
    solvers = "lu dblu dtlu gblu llt pbllt ptllt inv qr ls hrd trd brd nep sep gsep".split()
    testers = {f"x{kind}{solver}": residuals for kind in "sdcz" for solver in solvers}
    testers |= {f"PBLAS/{kind}pb{level}tst": kernels for kind in "sdcz" for level in "123"}
    del testers["xsllt"]  # branches on an unset variable, and hangs on MPICH too
    del testers["xssep"]  # one residual is too large, and the same on MPICH
    return [Job([str(folder / name)], check, prepare, timed=name in ("xdlu", "xdqr", "xdls"))
            for name, check in testers.items()]


def coarrays() -> list[Job]:
    """Those of OpenCoarrays's tests that suit any number of images."""
    folder = next(DEBIAN.glob("open-coarrays/mpich/bin/*-tests"), Path("OpenCoarrays"))
    names = """
        alloc_comp_get_convert_nums alloc_comp_send_convert_nums allocate_as_barrier atomics
        async_comp_alloc co_broadcast_test co_max_test co_min_test co_reduce_test co_reduce_string
        co_sum_test coarray_burgers_pde duplicate_syncimages get_array get_convert_nums
        get_with_vector_index register_alloc_comp_1 send_array
        send_convert_nums send_with_vector_index strided_get syncall syncimages
        teams_coarray_get teams_coarray_send whole_get_array""".split()
    return [Job([str(folder / name)], says(r"(?i)test passed", never=r"(?i)test failed"),
                timed=name in ("coarray_burgers_pde", "strided_get", "syncimages"))
            for name in names]


def catalog(folder: Path) -> dict[str, Application]:
    def conda(name: str, program: str, arguments: list[str], check: Check) -> Application:
        tools = folder / name / "bin"
        return Application(tools / "mpiexec", [Job([str(tools / program), *arguments], check)],
                           {"PATH": f"{tools}:/usr/bin:/bin"})

    def python(script: str, *arguments: str) -> Application:
        """Each script asserts its results. With `-m mpi4py`, a failure ends the whole job."""
        return conda("python", "python", ["-m", "mpi4py", str(INPUTS / script), *arguments],
                     says("All right"))

    def debian(program: str, options: str, source: str, check: Check,
               **mpich_settings: str) -> Application:
        job = Job([program, *options.split(), source], check,
                  lambda work, ranks: shutil.copy(INPUTS / source, work))
        return Application(DEBIAN_MPIEXEC, [job], {"BAGEL_NUM_THREADS": "1"}, mpich_settings)

    return {
        "scalapack": Application(DEBIAN_MPIEXEC, scalapack()),
        **{name: python(f"with_{name}.py")
           for name in ("mpi4py", "h5py", "netcdf", "adios2", "fftw", "petsc", "dolfinx")},
        "mpi4py-spawn": python("with_mpi4py.py", "spawn"),
        "meep": conda("meep", "python", ["-m", "mpi4py", str(INPUTS / "with_meep.py")],
                      says("All right")),
        "lammps": conda("lammps", "lmp", ["-in", str(INPUTS / "crystals.lammps")], gives(
            ("Madelung constant:", 1.7475646, 1e-4),  # of rock salt
            ("Lattice energy:", -6.77336805, 1e-7),  # the sum over an fcc lattice's four shells
            ("Drift:", 0, 0.01), ("Change on reloading:", 0, 1e-9))),
        # The energy of one rank on MPICH.
        "bagel": debian("BAGEL", "", "water.json", gives(
            ("MP2 total energy:", -76.20195647, 1e-7))),
        # The values of Crawford's programming projects, whose molecule and basis these are.
        "nwchem": debian("nwchem.mpich", "", "water.nw", gives(
            ("Total SCF energy =", -74.942079928, 1e-6),
            ("CCSD correlation energy / hartree =", -0.070680088, 1e-6)),
            ARMCI_USE_WIN_ALLOCATE="0"),  # or it does not converge on MPICH 4.0
        "opencoarrays": Application(DEBIAN_MPIEXEC, coarrays()),
        "yorick": debian("mpy.mpich2", "-batch", "sum.i", says("All right")),
    }
