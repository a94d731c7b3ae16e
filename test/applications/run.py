"""Runs programs that were built for MPICH on this library, and checks their results.

The loader's own log shows which MPI library each process really started. All symbols are bound at
load time, so one that we lack fails the run even if nothing calls it.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from catalog import DEBIAN_MPIEXEC, Application, Job, Wrong, catalog

HANG_GUARD = os.environ.get("TEST_TIMEOUT", "600")
MPI_LIBRARY = re.compile(r"calling init: (.*/libmpi(?:ch)?(?:fort|cxx)?\.so[.\d]*)$", re.M)


@dataclass(frozen=True)
class Layout:
    ranks: int  # on two CPUs
    per_node: int

    def our_settings(self) -> dict[str, str]:
        return {"DCMF_RANKS_PER_NODE": str(self.per_node)} if self.per_node < self.ranks else {}

    def mpich_settings(self, mpiexec: Path) -> dict[str, str]:
        """Debian's MPICH has only UCX."""
        apart = {"MPIR_CVAR_NUM_CLIQUES": str(self.ranks // self.per_node),
                 "MPIR_CVAR_CLIQUES_BY_BLOCK": "1", "UCX_TLS": "self,tcp",
                 "MPIR_CVAR_CH4_NETMOD": "ucx" if mpiexec == DEBIAN_MPIEXEC else "ofi"}
        return apart if self.per_node < self.ranks else {}


LAYOUTS = {"memory": Layout(2, 2), "fabric": Layout(2, 1),
           "crowded-memory": Layout(4, 4), "crowded-fabric": Layout(4, 2)}


def launch(job: Job, ranks: int, launcher: list[str], settings: dict[str, str],
           work: Path) -> float:
    """Runs and checks the job in an empty folder. Returns its time in seconds."""
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    job.prepare(work, ranks)
    command = ["timeout", "-k", "5", HANG_GUARD, *launcher, "-n", str(ranks), *job.command]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=work, env={**os.environ, **settings}, text=True,
                          errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    seconds = time.perf_counter() - start
    try:
        if done.returncode != 0:
            raise Wrong(f"status {done.returncode}")
        job.check(done.stdout)
    except Wrong as wrong:
        ending = "\n".join(done.stdout.splitlines()[-25:])
        raise Wrong(f"{launcher[0]} {' '.join(job.command)}: {wrong}, after:\n{ending}") from None
    return seconds


def confirm_library(work: Path, ours: Path, ranks: int) -> None:
    logs = [MPI_LIBRARY.findall(log.read_text(errors="replace")) for log in work.glob("loader.*")]
    for library in {library for log in logs for library in log}:
        if ours not in Path(library).resolve().parents:
            raise Wrong(f"a process loaded {library}")
    users = sum(map(bool, logs))
    if users < ranks:
        raise Wrong(f"only {users} of {ranks} ranks loaded our library")


def verify(application: Application, layout: Layout, ours: Path, work: Path) -> str:
    launcher = [str(ours / "bin/mpiexec"), "--drop-in", "-genv", "LD_BIND_NOW", "1",
                "-genv", "LD_DEBUG", "libs", "-genv", "LD_DEBUG_OUTPUT", str(work / "loader")]
    faults = []
    for job in application.jobs:
        try:
            launch(job, layout.ranks, launcher, application.settings | layout.our_settings(), work)
            confirm_library(work, ours, layout.ranks)
        except Wrong as wrong:
            faults.append(str(wrong))
    if faults:
        raise Wrong("\n".join(faults))
    return f"{len(application.jobs)} right, on our library"


def compare(application: Application, layout: Layout, ours: Path, work: Path, rounds: int) -> str:
    """The two libraries take turns. A time is that of the whole command, launch included."""
    rivals = [([str(ours / "bin/mpiexec"), "--drop-in"], layout.our_settings()),
              ([str(application.mpiexec), *["-bind-to", "core"] * (layout.ranks == 2)],
               application.mpich_settings | layout.mpich_settings(application.mpiexec))]
    jobs = [job for job in application.jobs if job.timed]
    shared = application.settings | {"FI_PROVIDER": "tcp,net"}
    times = [[sum(launch(job, layout.ranks, launcher, shared | settings, work)
                  for job in jobs) for launcher, settings in rivals] for _ in range(rounds)]
    our_time, their_time = map(statistics.median, zip(*times))
    return f"ours {our_time:.2f} s, MPICH {their_time:.2f} s, lead {their_time / our_time:.2f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="APPLICATION", help="default: all")
    parser.add_argument("--ours", type=Path, required=True, help="an install tree")
    parser.add_argument("--folder", required=True, help="as given to test/applications/install")
    parser.add_argument("--layout", action="append", choices=LAYOUTS, help="default: all")
    parser.add_argument("--compare", type=int, default=0, metavar="ROUNDS",
                        help="time each beside the MPICH that it was packaged with")
    options = parser.parse_args()
    if not options.folder:
        parser.error("run test/applications/install FOLDER, then give APPLICATIONS=FOLDER")
    known = catalog(Path(options.folder).resolve())
    for name in set(options.names) - set(known):
        parser.error(f"'{name}' is not one of: {' '.join(known)}")

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", PYTHONDONTWRITEBYTECODE="1")
    passed = failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names or known:
            for layout in options.layout or LAYOUTS:
                trial = known[name], LAYOUTS[layout], options.ours.resolve(), Path(scratch, "work")
                try:
                    verdict = (compare(*trial, options.compare) if options.compare > 0
                               else verify(*trial))
                    passed += 1
                except (Wrong, OSError) as wrong:
                    verdict = f"FAILED: {wrong}"
                    failed += 1
                print(f"{name:13}{layout:16}{verdict}", flush=True)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
