"""The MPI libraries that take part: where their files are, and how to start them."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from rows import Shape

OURS = "meridian"


class Failure(Exception):
    """A library could not be built for, started or measured."""


@dataclass(frozen=True)
class Options:
    flags: str = ""  # for mpiexec
    settings: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Library:
    """One library on one transport. A peer with no one fastest transport takes part on several."""

    name: str  # PEER or PEER/TRANSPORT
    says: str  # part of MPI_Get_library_version, to prove which library was loaded
    mpiexec: Path
    includes: list[Path]
    linked: Path
    always: Options = field(default_factory=Options)
    bound: Options = field(default_factory=Options)  # when each rank has a CPU
    crowded: Options = field(default_factory=Options)  # when ranks or threads share one
    in_memory: bool = True
    over_tcp: dict[str, str] | None = None  # the settings for that, if it can
    abi_flags: list[str] | None = None  # to compile for the standard ABI, if it has that
    modules: Path | None = None  # Fortran's, unless they are among the includes
    fortran_flags: str = "-lmpifort"
    lacks: str = ""  # an interface
    loaded: Path | None = None  # the folder of the library that runs, unless that is `linked`
    python: Path | None = None  # one with an mpi4py for its ABI

    @property
    def peer(self) -> str:
        return self.name.split("/")[0]

    def serves(self, shape: Shape) -> bool:
        has = {"c": True, "abi": self.abi_flags, "mpi4py": self.python and self.python.exists()}
        if not has.get(shape.interface, self.fortran_flags) or shape.interface == self.lacks:
            return False
        return self.over_tcp is not None if shape.over_tcp else self.in_memory

    def command(self, shape: Shape, program: Path) -> tuple[list[str], dict[str, str]]:
        extra = self.crowded if shape.crowded else self.bound
        flags = f"{self.always.flags} {extra.flags} -n {shape.ranks}".split()
        network = (shape.over_tcp and self.over_tcp) or {}
        return ([str(self.mpiexec), *flags, str(program)],
                {**os.environ, **self.always.settings, **extra.settings, **network})

    def on(self, transport: str, **settings: str) -> Library:
        return replace(self, name=f"{self.name}/{transport}",
                       always=Options(self.always.flags, {**self.always.settings, **settings}))

    def on_tcp(self, transport: str, **settings: str) -> Library:
        return replace(self, name=f"{self.name}/{transport}", in_memory=False, over_tcp=settings)


def installed(name: str, says: str, prefix: Path) -> Library:
    return Library(name, says, prefix / "bin/mpiexec", [prefix / "include"], prefix / "lib")


def python_in(folder: Path, family: str) -> Path:
    return folder / f"mpi4py-{family}/bin/python3"


def ours(name: str, tree: Path, peers_folder: Path | None = None) -> Library:
    """`tree` is an install tree or a build folder. Our settings stay at their defaults."""
    if (tree / "bin/mpiexec").exists():
        library = installed(name, "Meridian", tree)
    elif (tree / ".libs/libmpi.so").exists() and (tree / "src/launch/mpiexec").exists():
        library = Library(name, "Meridian", tree / "src/launch/mpiexec",
                          [tree / "include", tree / "src/binding/generated/fortran"],
                          tree / ".libs")
    else:
        raise Failure(f"{tree} is neither a finished build nor an install tree")
    return replace(library, over_tcp={"DCMF_RANKS_PER_NODE": "1"},
                   abi_flags=[f"-I{tree / 'include/mpi_abi'}"],
                   fortran_flags="-lmpifort" * (library.linked / "libmpifort.so").exists(),
                   python=peers_folder and python_in(peers_folder, "mpich"))


def peers(folder: Path) -> list[Library]:
    """Those that install-peers has put in `folder`."""
    def hydra(name: str, says: str) -> Library:
        return replace(
            installed(name, says, folder / name),
            python=python_in(folder, "mpich"),
            bound=Options("-bind-to core"),
            crowded=Options(settings={"MPIR_CVAR_POLLS_BEFORE_YIELD": "1"}))

    # MVAPICH's modules describe the same calls as MPICH's, and older compilers can read them.
    mpich = replace(hydra("mpich", "MPICH"), abi_flags=["-DMPI_ABI"],
                    modules=folder / "mvapich/include")
    mvapich = hydra("mvapich", "MVAPICH")
    openmpi = replace(
        installed("openmpi", "Open MPI", folder / "openmpi"),
        fortran_flags="-lmpi_usempif08 -lmpi_usempi_ignore_tkr -lmpi_mpifh",
        python=python_in(folder, "openmpi"),
        always=Options("--allow-run-as-root"),
        bound=Options("--bind-to core"),
        crowded=Options("--oversubscribe --bind-to none", {"OMPI_MCA_mpi_yield_when_idle": "1"}))
    # Intel's package has no header. It runs the program built for MPICH, whose ABI it shares.
    root = folder / "impi_rt"
    intel = replace(
        mpich, name="intel", says="Intel", mpiexec=root / "bin/mpiexec", loaded=root / "lib",
        lacks="f08",  # its array descriptors are those of Intel's compiler
        always=Options(settings={
            "I_MPI_ROOT": str(root), "I_MPI_FABRICS": "shm", "LD_LIBRARY_PATH": str(root / "lib"),
            "FI_PROVIDER_PATH": str(root / "lib"),
            "PATH": f"{root / 'bin'}:{os.environ['PATH']}"}),
        bound=Options(settings={"I_MPI_PIN": "1"}),
        crowded=Options(settings={"I_MPI_THREAD_YIELD": "2", "I_MPI_SPIN_COUNT": "1"}))
    # "shm" is a library's own two-copy transport. "ucx" has the kernel copy long messages once.
    known = [
        *(library.on("shm", MPIR_CVAR_CH4_CMA_ENABLE="0") for library in (mpich, mvapich)),
        *(library.on("ucx", MPIR_CVAR_NOLOCAL="1", MPIR_CVAR_CH4_NETMOD="ucx", UCX_TLS="self,sm")
          for library in (mpich, mvapich)),
        openmpi.on("shm", OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,sm", OMPI_MCA_smsc="^cma"),
        openmpi.on("ucx", OMPI_MCA_pml="ucx", OMPI_MCA_opal_common_ucx_tls="any",
                   OMPI_MCA_opal_common_ucx_devices="any", UCX_TLS="self,sm"),
        intel,
        *(library.on_tcp("ofi-tcp", MPIR_CVAR_NOLOCAL="1", MPIR_CVAR_CH4_NETMOD="ofi",
                         FI_PROVIDER="tcp") for library in (mpich, mvapich)),
        mpich.on_tcp("ucx-tcp", MPIR_CVAR_NOLOCAL="1", MPIR_CVAR_CH4_NETMOD="ucx",
                     UCX_TLS="self,tcp"),
        # Its other components for windows share memory within a host, whatever the transport.
        openmpi.on_tcp("tcp", OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,tcp",
                       OMPI_MCA_btl_tcp_if_include="lo", OMPI_MCA_osc="ucx", UCX_TLS="self,tcp",
                       OMPI_MCA_opal_common_ucx_tls="any", OMPI_MCA_opal_common_ucx_devices="any"),
        intel.on_tcp("ofi-tcp", I_MPI_FABRICS="ofi", FI_PROVIDER="tcp",
                     I_MPI_COLL_INTRANODE="pt2pt"),
    ]
    return [peer for peer in known if peer.mpiexec.exists() and peer.linked.exists()]
