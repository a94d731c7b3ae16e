#!/usr/bin/env python3
"""Measures the default choice of collective protocol against each forced one, interleaved."""

from __future__ import annotations

import argparse
import os
import random
import statistics
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import libraries
import programs
from bench import isolate_network, two_cores
from jobs import Server
from libraries import Options
from rows import Row, Shape

DEFAULT = "default"
# One job forces the first keyword of every collective, the next job the second, and so on.
KEYWORDS = {
    "barrier": ["mpich", "binom", "gi", "rect", "ccmi"],
    "bcast": ["mpich", "binom", "tree", "rect"],
    "reduce": ["mpich", "binom", "tree", "rect", "ring", "ccmi", "allreduce"],
    "allreduce": ["mpich", "binom", "tree", "rect", "ring", "ccmi", "pipe"],
    "allgather": ["mpich", "alltoall", "bcast", "allreduce"],
    "alltoall": ["mpich", "torus"],
}


def start_jobs(options: argparse.Namespace, shape: Shape, stack: ExitStack) -> list[Server]:
    ours = libraries.ours(libraries.OURS, options.ours.resolve())
    program = programs.build(ours, options.ours.resolve())
    jobs = []
    for index in range(-1, max(len(KEYWORDS[case]) for case in options.cases)):
        settings = {f"DCMF_{case.upper()}": keywords[index]
                    for case, keywords in KEYWORDS.items() if 0 <= index < len(keywords)}
        settings["DCMF_RANKS_PER_NODE"] = str(options.per_node)
        library = replace(ours, always=Options(settings=settings))
        jobs.append(stack.enter_context(closing(Server(library, shape, program))))
    return jobs


def take_turns(row: Row, jobs: dict[str, Server], rounds: int,
               seconds: float) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name in random.sample(list(jobs), len(jobs)):
            times[name].append(jobs[name].time(row, seconds))
    return times


def compare(row: Row, servers: list[Server], options: argparse.Namespace) -> None:
    """The least of several noisy times is too low, so its owner meets the default afresh."""
    jobs = dict(zip([DEFAULT, *KEYWORDS[row.case]], servers))
    seconds = options.turn / 1000
    take_turns(row, jobs, 1, seconds)  # lets TCP open its windows
    heats = {name: statistics.median(times) * 1e6
             for name, times in take_turns(row, jobs, options.rounds, seconds).items()}
    best = min(KEYWORDS[row.case], key=lambda name: heats[name])
    final = take_turns(row, {name: jobs[name] for name in (DEFAULT, best)}, 3 * options.rounds,
                       seconds)
    ratio = statistics.median(ours / theirs for ours, theirs in zip(final[DEFAULT], final[best]))
    print(f"{row.name:<18}{ratio:5.2f} ", *(f" {name} {time:.4g}" for name, time in heats.items()),
          flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("ours", type=Path, help="our build folder")
    add("ranks", type=int)
    add("per_node", type=int, help="ranks in each virtual node")
    add("--cases", nargs="+", choices=KEYWORDS, default=list(KEYWORDS))
    add("--sizes", nargs="+", type=int, default=[8, 3000, 48000, 1000000], metavar="BYTES",
        help="of the vector, or of all blocks together")
    add("--rounds", type=int, default=5)
    add("--turn", type=float, default=20, metavar="MS")
    options = parser.parse_args()
    isolate_network()
    os.sched_setaffinity(0, two_cores())

    shape = Shape(ranks=options.ranks)
    print("row; the default's time over the best forced one; microseconds")
    with ExitStack() as stack:
        jobs = start_jobs(options, shape, stack)
        for case in options.cases:
            blocks = options.ranks if case in ("allgather", "alltoall") else 1
            for size in [8] if case == "barrier" else options.sizes:
                size = max(size // blocks // 8, 1) * 8
                compare(Row(f"{case}-{size}", case, size, 1, shape), jobs, options)


if __name__ == "__main__":
    main()
