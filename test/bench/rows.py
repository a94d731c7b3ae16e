"""What the benchmark measures, and the lead that each row aims at."""

from __future__ import annotations

from dataclasses import dataclass

K = 1024
M = 1024 * K
FORTRAN = ["mpif", "mpi", "f08"]


@dataclass(frozen=True)
class Shape:
    """A kind of job. Every job runs on two CPUs."""

    ranks: int = 2
    thread_multiple: bool = False
    threads: int = 1
    over_tcp: bool = False  # each rank is a node of its own
    spawns: bool = False
    interface: str = "c"  # or "abi", "mpi4py", or one of FORTRAN

    @property
    def crowded(self) -> bool:
        return self.ranks * self.threads > 2 or self.spawns


PAIR = Shape()
MULTIPLE = Shape(thread_multiple=True)
THREADED = Shape(thread_multiple=True, threads=2)
CROWD = Shape(ranks=8)
APART = Shape(over_tcp=True)


@dataclass(frozen=True)
class Row:
    name: str
    case: str
    argument: int | str
    target: float
    shape: Shape = PAIR


@dataclass(frozen=True)
class Section:
    name: str
    rows: list[Row]
    headline: bool = True  # counts towards the overall mean
    mean_target: float | None = None
    sweep: bool = False  # one case over many sizes, drawn as curves


def size_name(size: int) -> str:
    for unit, suffix in ((M, "M"), (K, "K")):
        if size and size % unit == 0:
            return f"{size // unit}{suffix}"
    return str(size)


def sized(case: str, sizes: list[int], target: float, prefix: str = "",
          shape: Shape = PAIR) -> list[Row]:
    return [Row(f"{prefix}{case}-{size_name(size)}", case, size, target, shape) for size in sizes]


def laid_out(case: str, layouts: list[str], target: float = 1) -> list[Row]:
    return [Row(f"{case}-{layout}", case, layout, target) for layout in layouts]


def sweep(case: str) -> Section:
    """Powers of two, and between them odd sizes that end in part of a word and of a line."""
    sizes = {0, *(2**n for n in range(27)), *(3 * 2**n | 1 for n in range(25))}
    return Section(f"sweep-{case}", sized(case, sorted(sizes), 1, "sweep-"), headline=False,
                   sweep=True)


def collectives(names: list[str], sizes: list[int], form: str = "", prefix: str = "",
                shape: Shape = PAIR) -> list[Row]:
    return [Row(f"{prefix}{form}{'-' * bool(form)}{name}-{size_name(size)}", "collective",
                f"{size},{name},{form}", 1, shape) for name in names for size in sizes]


def ping_pongs(sizes: list[int], prefix: str = "", shape: Shape = PAIR) -> list[Row]:
    ways = "ssend bsend persistent partitioned any test probe iprobe mprobe".split()
    return [Row(f"{prefix}{way}-{size_name(size)}", "ping-pong", f"{size},{way}", 1, shape)
            for way in ways for size in sizes]


def through(interface: str) -> list[Row]:
    sizes = {"latency": [24, 150000], "allreduce": [24, 150000]}
    if interface != "abi":
        sizes["section" if interface in FORTRAN else "objects"] = [24, 150000]
    prefix = "fortran-" if interface in FORTRAN else ""
    shape = Shape(interface=interface)
    return [Row(f"{interface}-rate", f"{prefix}rate", 8, 1, shape),
            *(Row(f"{interface}-{case}-{size}", prefix + case, size, 1, shape)
              for case in sizes for size in sizes[case])]


MOVES = [f"{name}{suffix}" for name, suffixes in (
    ("bcast", ""), ("gather", "v"), ("scatter", "v"), ("allgather", "v"), ("alltoall", "vw"),
    ("neighbor_allgather", "v"), ("neighbor_alltoall", "vw")) for suffix in ["", *suffixes]]
EVERY = [*MOVES, *"reduce allreduce reduce_scatter reduce_scatter_block scan exscan".split()]
UNTUNED = [24, 3000, 150000]
LARGE = [200 * K, M, 24 * M]
OTHER_LAYOUTS = ["blocks", "slab", "transpose", "triangle", "gather", "nested"]

SECTIONS = [
    Section("launch", [
        Row("launch-2", "launch", "", 10),
        Row("launch-16", "launch", "", 20, Shape(ranks=16)),
    ]),
    Section("dynamic", [Row("spawn-2", "spawn", 0, 5, Shape(spawns=True))], headline=False),
    Section("pt2pt", [
        *sized("latency", [8], 2),
        *sized("latency", [200, 1000, 4 * K], 1.4),
        *sized("latency", [48 * K, M, 24 * M], 1),
        *sized("rate", [8], 3),
        *sized("halo", [2 * K], 1.5),
        *sized("halo", [200 * K], 1.1),
    ]),
    Section("threads", [
        *sized("latency", [8], 2.5, "multiple-", MULTIPLE),
        *sized("rate", [8], 5, "multiple-", MULTIPLE),
        *sized("threaded-rate", [8], 1, shape=THREADED),
    ]),
    Section("matching", [
        Row(case, case, 8, 60) for case in ("match-posted", "match-unexpected", "match-wildcard")
    ]),
    Section("small-collectives", [
        Row("barrier", "barrier", 0, 2),
        *sized("allreduce", [8], 2),
        *sized("bcast", [8], 2),
        *sized("allgather", [8], 2),
        *sized("alltoall", [8], 2),
        *sized("iallreduce", [8], 4),
        *sized("first-allreduce", [8], 1),
    ]),
    Section("large-collectives", [
        *sized("allreduce", LARGE, 1.3),
        *sized("bcast", LARGE, 1.3),
        *sized("alltoall", LARGE, 1.3),
    ]),
    Section("exchange", laid_out("exchange", ["vector", "face", "indexed", "struct"]),
            mean_target=3),
    Section("pack", [
        *laid_out("pack", ["vector", "face", "indexed"]),
        *laid_out("pack", ["struct"], 10),
    ]),
    Section("communicators", [Row(case, case, 0, 5) for case in ("comm-dup", "comm-split")]),
    Section("one-sided", [*sized("put", [8], 1.5), *sized("fetch-add", [8], 3)]),
    Section("crowded", [
        *sized("allreduce", [8], 2, "crowded-", CROWD),
        *sized("halo", [2 * K], 2, "crowded-", CROWD),
        *sized("alltoall", [8], 2, "crowded-", CROWD),
    ]),
    Section("tcp", [
        *sized("latency", [8, M], 1, "tcp-", APART),
        *sized("allreduce", [8, M], 1, "tcp-", APART),
        *sized("bcast", [M], 1, "tcp-", APART),
        *sized("alltoall", [8], 1, "tcp-", APART),
        *sized("rate", [8], 8, "tcp-", APART),
    ]),
    Section("other-one-sided", [
        *sized("accumulate", [4 * K, M], 1),
        *sized("fence", [8], 1),
    ], headline=False),
    Section("other-tcp", [
        *sized("latency", [1000, 20 * K, 63 * K, 100 * K, 24 * M], 1, "tcp-", APART),
        *sized("halo", [2 * K], 1, "tcp-", APART),
        *sized("fence", [8], 1, "tcp-", APART),
        *sized("fetch-add", [8], 1, "tcp-", APART),
    ], headline=False),
    Section("other-exchange", laid_out("exchange", OTHER_LAYOUTS), headline=False, mean_target=3),
    Section("other-pack", laid_out("pack", OTHER_LAYOUTS), headline=False),
    Section("files", [
        *sized("write-all", [8, K, 4 * M], 1, "file-"),
        *sized("read-all", [8, K, 4 * M], 1, "file-"),
        *sized("write-at", [8], 1, "file-"),
    ], headline=False),
    Section("modes", [
        *ping_pongs(UNTUNED),
        *sized("sendrecv", UNTUNED, 1),
        *sized("sendrecv-replace", UNTUNED, 1),
    ], headline=False),
    Section("blocking", collectives(EVERY, UNTUNED), headline=False),
    *(Section(form, collectives(["barrier"], [0], form) + collectives(EVERY, UNTUNED[::2], form),
              headline=False) for form in ("nonblocking", "persistent")),
    Section("strided", collectives(MOVES, [40000], "strided"), headline=False),
    Section("every-crowded", collectives(EVERY, [24, 20000], "", "crowded-", CROWD),
            headline=False),
    Section("every-tcp", [
        *ping_pongs([24], "tcp-", APART), *collectives(EVERY, UNTUNED[::2], "", "tcp-", APART),
    ], headline=False),
    Section("interfaces", [row for name in ("abi", *FORTRAN, "mpi4py") for row in through(name)],
            headline=False),
    sweep("latency"),
    sweep("bandwidth"),
]
