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
    program = libraries.build(ours, options.ours.resolve())
    jobs = []
    for index in range(-1, max(len(KEYWORDS[case]) for case in options.cases)):
        settings = {f"DCMF_{case.upper()}": keywords[index]
                    for case, keywords in KEYWORDS.items() if 0 <= index < len(keywords)}
        settings["DCMF_RANKS_PER_NODE"] = str(options.per_node)
        library = replace(ours, always=Options(settings=settings))
        jobs.append(stack.enter_context(closing(Server(library, shape, program))))
    return jobs


def compare(row: Row, jobs: list[Server], options: argparse.Namespace) -> None:
    entrants = list(zip([DEFAULT, *KEYWORDS[row.case]], jobs))
    times: dict[str, list[float]] = {name: [] for name, _ in entrants}
    for _ in range(1 + options.rounds):  # the first lets TCP open its windows
        for name, job in random.sample(entrants, len(entrants)):
            times[name].append(job.time(row, options.turn / 1000))
    medians = {name: statistics.median(turns[1:]) * 1e6 for name, turns in times.items()}
    best = min(time for name, time in medians.items() if name != DEFAULT)
    print(f"{row.name:<18}{medians[DEFAULT] / best:5.2f} ",
          *(f" {name} {time:.4g}" for name, time in medians.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("ours", type=Path, help="our build folder")
    add("ranks", type=int)
    add("per_node", type=int, help="ranks in each virtual node")
    add("--cases", nargs="+", choices=KEYWORDS, default=list(KEYWORDS))
    add("--sizes", nargs="+", type=int, default=[8, 3000, 48000, 1000000], metavar="BYTES",
        help="of the vector, or of all blocks together")
    add("--rounds", type=int, default=3)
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
