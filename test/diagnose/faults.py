"""Kills a rank, a proxy or mpiexec at a random moment of each job. Nothing may hang or be left.

It must have a PID namespace of its own, and /dev/shm and TMPDIR must be empty.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GUARD = int(os.environ.get("TEST_TIMEOUT", "120"))
PROGRAM = [os.environ["BUILDDIR"] + "/test/diagnose/soak", "100000", "1000"]
HOSTS = ["-launcher", "fork", "-hosts", "a:2,b:1"]

# Options, the possible victims, and about the seconds until the ranks run.
LAYOUTS = [
    (["-n", "4"], ["rank", "rank", "launcher"], 0.02),
    (["-n", "3", "-genv", "DCMF_RANKS_PER_NODE", "2"], ["rank", "launcher"], 0.4),
    (["-n", "2"], ["rank", "launcher"], 0.01),
    (HOSTS, ["rank", "proxy", "proxy", "launcher"], 0.4),
    (["-n", "7"], ["rank", "rank", "launcher"], 0.03),
    (HOSTS + ["-launcher-fanout", "1"], ["rank", "proxy"], 0.4),
]


def processes() -> dict[int, list[str]]:
    """The living ones, with their arguments."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if (folder / "stat").read_text().rpartition(") ")[2][0] != "Z":
                found[int(folder.name)] = (folder / "cmdline").read_text().split("\0")
        except OSError:
            pass
    return found


def candidates(kind: str, launcher: int) -> list[int]:
    if kind == "launcher":
        return [launcher]
    found = processes()
    if kind == "rank":
        return [pid for pid, words in found.items() if words[0] == PROGRAM[0]]
    return [pid for pid, words in found.items() if "--proxy" in words and is_proxy(pid)]


def is_proxy(pid: int) -> bool:
    """A keeper has its proxy's arguments, and at first its name. The job does not need it."""
    forked_without_exec = 0x40
    try:
        flags = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[6]
        return not int(flags) & forked_without_exec and "--proxy" in (
            Path(f"/proc/{pid}/cmdline").read_text().split("\0"))
    except OSError:
        return False


def await_value(probe, what):
    deadline = time.monotonic() + GUARD
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still waiting for {what}: {processes()}"
        time.sleep(0.002)
    return value


def run_job(number: int) -> tuple[str, float]:
    """Gives the kind of victim, and the seconds from its death until nothing was left."""
    options, kinds, start_up = LAYOUTS[number % len(LAYOUTS)]
    kind = random.choice(kinds)
    blow = random.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGABRT])
    before = processes().keys()
    with tempfile.TemporaryFile("w+", dir=".", errors="replace") as log:
        job = subprocess.Popen([os.environ["MPIEXEC"], *options, *PROGRAM],
                               stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        if random.random() < 0.5:
            time.sleep(random.uniform(0, start_up))
        else:
            await_value(lambda: os.fstat(log.fileno()).st_size, "the ranks")
            time.sleep(random.uniform(0, 0.05))
        victim = random.choice(await_value(lambda: candidates(kind, job.pid), "a victim"))
        os.kill(victim, blow)
        died = time.monotonic()
        try:
            status = job.wait(GUARD)
        except subprocess.TimeoutExpired:
            sys.exit(f"job {number} hangs: {kind} {victim} got {blow.name}; left: {processes()}")
        await_value(lambda: processes().keys() <= before, "the job's processes to end")
        took = time.monotonic() - died
        log.seek(0)
        output = log.read()

    story = f"job {number} {options}, {kind} got {blow.name}: status {status} after: {output}"
    assert status != 0, story
    if kind == "rank":
        assert status == 128 + blow and f"was killed by signal {blow.value} " in output, story
        assert "mpiexec: rank " in output and (") on " in output) == ("fork" in options), story
    assert not os.listdir("/dev/shm") and not os.listdir(os.environ["TMPDIR"]), story
    return kind, took


def main() -> None:
    jobs, seed = map(int, sys.argv[1:])
    print(f"seed {seed}", flush=True)
    random.seed(seed)
    os.chdir(os.environ["TMPDIR"])
    results = [run_job(number) for number in range(jobs)]
    for kind in sorted({kind for kind, _ in results}):
        times = sorted(took for victim, took in results if victim == kind)
        print(f"{kind}: {len(times)} jobs, gone after {times[len(times) // 2]:.2f} s (median), "
              f"{times[-1]:.2f} s at most")


main()
