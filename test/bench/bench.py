#!/usr/bin/env python3
"""Measures Meridian MPI beside its peers, interleaved, and prints its lead on each row."""

from __future__ import annotations

import argparse
import fcntl
import os
import random
import shutil
import signal
import socket
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import libraries
import plots
import programs
import results
from jobs import Server, WrongData, time_launch
from libraries import OURS, Failure, Library
from results import Result, Results
from rows import SECTIONS, Row, Section, Shape

LAUNCH_ROUNDS = 3  # a peer's launch can take seconds
CROWDED_STRETCH = 8  # a turn must span many of the kernel's time slices
TRIAL_ROUNDS = 3
HOPELESS = 2  # times slower than the best peer in every trial round


class Contest:
    """Keeps one job of each library alive, and lets them take turns."""

    def __init__(self, entrants: list[Library], folder: Path) -> None:
        self.entrants = {library.name: library for library in entrants}
        self.shape = Shape()
        self.servers: dict[str, Server] = {}
        self.unstartable: set[tuple[str, Shape]] = set()
        self.versions: dict[str, str] = {}
        self.problems: list[str] = []
        self.failed = False
        self.folder = folder
        self.interface = ""
        self.programs: dict[str, Path] = {}

    def build_for(self, shape: Shape) -> None:
        self.interface = shape.interface
        self.programs = {}
        for name, library in self.entrants.items():
            try:
                if shape.interface == "c" or library.serves(shape):
                    self.programs[name] = programs.build(library, self.folder, shape.interface)
            except Failure as failure:
                self.note(name, f"the rows for {shape.interface}", failure)

    def close(self) -> None:
        for server in self.servers.values():
            server.hang_up()
        while self.servers:
            self.servers.popitem()[1].close()

    def start(self, name: str, row: Row) -> None:
        library = self.entrants[name]
        try:
            if row.case != "launch" and name not in self.servers:
                self.servers[name] = Server(library, row.shape, self.programs[name])
                self.versions[library.peer] = self.servers[name].version
        except Failure as failure:
            self.unstartable.add((name, row.shape))
            self.note(name, row.name, failure)

    def ready_for(self, row: Row) -> list[str]:
        """Starts the missing jobs side by side, since a peer can take over a second."""
        if row.shape != self.shape:
            self.close()
            self.shape = row.shape
        if row.shape.interface != self.interface:
            self.build_for(row.shape)
        names = [name for name in self.programs if self.entrants[name].serves(row.shape)
                 and (name, row.shape) not in self.unstartable]
        with ThreadPoolExecutor(len(self.entrants)) as pool:
            list(pool.map(lambda name: self.start(name, row), names))
        return [name for name in names if (name, row.shape) not in self.unstartable]

    def time(self, name: str, row: Row, seconds: float) -> float:
        if row.case == "launch":
            return time_launch(self.entrants[name], row.shape, self.programs[name])
        return self.servers[name].time(row, seconds)

    def note(self, name: str, where: str, failure: Failure) -> None:
        print(f"{name} is left out of {where}: {failure}", file=sys.stderr)
        self.problems.append(f"{name} is left out of {where}: {str(failure).splitlines()[0]}")
        self.failed |= name == OURS or (name == "baseline" and isinstance(failure, WrongData))
        if name in self.servers:
            self.servers.pop(name).close()

    def measure(self, row: Row, rounds: int, seconds: float) -> Result:
        if row.case == "launch":
            rounds = min(rounds, LAUNCH_ROUNDS)
        if row.shape.crowded:
            seconds *= CROWDED_STRETCH
        result = Result(row)
        names = self.ready_for(row)
        for number in range(rounds):
            if number == TRIAL_ROUNDS:
                names = [name for name in names if not hopeless(name, result)]
            for name in random.sample(names, len(names)):
                try:
                    time = self.time(name, row, seconds)
                    result.rounds.setdefault(name, []).append(time)
                except Failure as failure:
                    self.note(name, row.name, failure)
                    names.remove(name)
                    result.rounds.pop(name, None)
        return result


def hopeless(name: str, result: Result) -> bool:
    best = result.best_peer
    return name != OURS and best is not None and min(result.ratios(name, best)) > HOPELESS


def isolate_network() -> str:
    """Starts this program again in a network namespace that has only loopback, if it may."""
    if [name for _, name in socket.if_nameindex()] == ["lo"]:
        get_flags, set_flags, up, request = 0x8913, 0x8914, 1, struct.Struct("16sH22x")
        with socket.socket() as handle:
            flags = request.unpack(fcntl.ioctl(handle, get_flags, request.pack(b"lo", 0)))[1]
            if not flags & up:
                fcntl.ioctl(handle, set_flags, request.pack(b"lo", flags | up))
        return "loopback only"
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    probe = [sys.executable, "-c", "import socket; exit(len(socket.if_nameindex()) != 1)"]
    if shutil.which("unshare") and not subprocess.run(unshare + probe,
                                                      capture_output=True).returncode:
        os.execvp("unshare", [*unshare, sys.executable, *sys.argv])
    return "the host's (no loopback-only namespace could be made)"


def two_cores() -> list[int]:
    """The first allowed CPU of each of the first two cores."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text(), cpu)
    return list(cores.values())[:2]


def matches(pattern: str, *names: str) -> bool:
    return any(fnmatchcase(name, pattern) for name in names)


def choose_rows(patterns: list[str]) -> list[Section]:
    def wanted(pattern: str, section: Section, row: Row) -> bool:
        return matches(pattern, row.name, section.name, "headline" if section.headline else "")

    for pattern in patterns:
        if not any(wanted(pattern, section, row) for section in SECTIONS for row in section.rows):
            raise Failure(f"no row or section matches {pattern}; --list shows them")
    chosen = [replace(section, rows=[row for row in section.rows
                                     if any(wanted(pattern, section, row) for pattern in patterns)])
              for section in SECTIONS]
    return [section for section in chosen if section.rows]


def choose_libraries(options: argparse.Namespace) -> list[Library]:
    folder = Path(options.peers).resolve() if options.peers else None
    found = [libraries.ours(name, tree.resolve(), folder)
             for name, tree in ((OURS, options.ours), ("baseline", options.baseline)) if tree]
    peers = libraries.peers(folder) if folder else []
    if not peers:
        print("No peers: install them with test/bench/install-peers FOLDER, "
              "then give PEERS=FOLDER.", file=sys.stderr)
    elif options.only != ["none"]:
        for pattern in options.only:
            matching = [peer for peer in peers if matches(pattern, peer.name, peer.peer)]
            if not matching:
                raise Failure(f"no peer matches {pattern}; there are "
                              + ", ".join(peer.name for peer in peers))
            found += [peer for peer in matching if peer not in found]
    if not found:
        raise Failure("nothing to measure: give --ours or --peers")
    return found


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", default=["*"], metavar="ROW",
        help="rows or sections, by name or shell pattern, or 'headline' (default: all)")
    add("--list", action="store_true", help="show the rows and end")
    add("--ours", type=Path, metavar="TREE", help="our build folder or install tree")
    add("--baseline", type=Path, metavar="TREE", help="another tree of ours, to run as a peer")
    add("--peers", default=os.environ.get("PEERS"), metavar="FOLDER",
        help="where install-peers put them (default: $PEERS)")
    add("--only", type=lambda names: names.split(","), default=["*"], metavar="PEER,...",
        help="peers to run, such as intel,openmpi/ucx, or 'none' (default: all)")
    add("--transports", action="store_true", help="give each transport of a peer its own column")
    add("--rounds", type=int, default=9, help="turns of each library on each row (default: 9)")
    add("--turn", type=float, default=4, metavar="MS",
        help="milliseconds that a turn lasts (default: 4)")
    add("--out", type=Path, default=Path("bench-results"), metavar="FOLDER",
        help="for the programs, results.md and the plots (default: bench-results)")
    options = parser.parse_intermixed_args()
    if options.rounds < 1 or not options.turn > 0:
        parser.error("--rounds and --turn must be above 0")
    return options


def run(options: argparse.Namespace, sections: list[Section]) -> bool:
    network = isolate_network()
    os.sched_setaffinity(0, two_cores())
    entrants = choose_libraries(options)
    columns = list(dict.fromkeys(library.name if options.transports else library.peer
                                 for library in entrants))
    options.out.mkdir(parents=True, exist_ok=True)
    contest = Contest(entrants, options.out.resolve())
    measured: Results = []
    print(results.terminal_line(["microseconds", *results.heading(columns)[1:]]), flush=True)
    try:
        for section in sections:
            measured.append((section, []))
            for row in section.rows:
                result = contest.measure(row, options.rounds, options.turn / 1000)
                measured[-1][1].append(result)
                print(results.terminal_line(results.cells(result, columns)), flush=True)
    finally:
        contest.close()

    notes = [f"CPUs {sorted(os.sched_getaffinity(0))}; network: {network}; "
             f"{options.rounds} rounds of {options.turn:g} ms",
             *(f"{name}: {version}" for name, version in sorted(contest.versions.items())),
             *contest.problems]
    files = {"results.md": results.markdown(measured, columns, notes),
             **plots.draw(measured, columns)}
    for name, content in files.items():
        (options.out / name).write_text(content)
    print("", notes[0], *contest.problems, *results.summary(measured),
          f"Wrote {', '.join(files)} in {options.out}", sep="\n")
    return not contest.failed


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options = parse_options()
    try:
        sections = choose_rows(options.rows)
        if not options.list:
            return 0 if run(options, sections) else 1
        for section in sections:
            for row in section.rows:
                level = "-m " if row.shape.thread_multiple else ""
                print(f"{section.name:<19}{row.name:<26}mpiexec -n {row.shape.ranks} bench "
                      f"{level}{row.case} {row.argument}")
        return 0
    except Failure as failure:
        print(f"bench.py: {failure}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
