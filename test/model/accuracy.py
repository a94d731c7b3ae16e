#!/usr/bin/env python3
"""Sets predictions beside real runs on two ranks, and beside SimGrid's if smpirun is installed.

Run it in the build folder, after `make check`. Each round calibrates anew and then runs everything
once, so that a host whose speed drifts treats all alike. The table gives medians over the rounds.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path.cwd()
MPIEXEC = str(BUILD / "src/launch/mpiexec")
LAYOUTS = {"shm": {}, "tcp": {"DCMF_RANKS_PER_NODE": "1", "FI_PROVIDER": "tcp"}}
PROGRAMS = ["halo 64 2000", "halo 400 200", "cg 64 2000", "cg 400 100", "transpose 32 2000",
            "transpose 256 200"]
SPEED_RUNS = [(2, "halo 32 20000"), (2, "cg 32 20000"), (2, "transpose 16 50000"),
              (64, "halo 32 200"), (64, "cg 128 200"), (64, "transpose 8 5"), (2, "halo 400 2000")]
SMPI_KEYS = ["os", "ois", "or", "async-small-thresh", "send-is-detached-thresh", "iprobe", "test",
             "wtime", "grow-injected-times"]


def run(command: list[str], settings: dict[str, str] | None = None) -> tuple[str, float]:
    """Gives the output, and the time by the wall."""
    start = time.monotonic()
    done = subprocess.run(command, env={**os.environ, **(settings or {})}, text=True, timeout=300,
                          stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout, time.monotonic() - start


def reported(output: str) -> float:
    return float(re.findall(r", in ([0-9.]+) s", output)[0])


def ours(ranks: int, program: str, machine: Path | None = None) -> list[str]:
    name, *arguments = program.split()
    simulate = ["--simulate", str(machine)] if machine else []
    return [MPIEXEC, *simulate, "-n", str(ranks), str(BUILD / "examples" / name), *arguments]


def platform(keys: dict[str, str], hosts: int) -> str:
    """Hosts on a switch, with our links. A route has two, so each has half the latency."""
    duplex = keys.get("duplex-bandwidth")
    limiter = f'limiter_link="{duplex}Bps"' if duplex else ""
    return f"""<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><cluster id="c" prefix="h" suffix="" radical="0-{hosts - 1}" speed="1Gf"
 bw="{keys['bandwidth']}Bps" lat="{float(keys['latency']) / 2}s" sharing_policy="SPLITDUPLEX"
 loopback_bw="1000GBps" loopback_lat="0s" {limiter}/></platform>"""


def simgrid(ranks: int, program: str, machine: Path) -> list[str]:
    """The command that gives SimGrid the figures of our machine file."""
    keys = dict(re.findall(r"^(?:node-)?(\S+) = (\S+)", machine.read_text(), re.MULTILINE))
    name, *arguments = program.split()
    folder = machine.parent
    if not (folder / name).exists():
        run(["smpicc", "-O2", str(SOURCE / f"examples/{name}.c"), "-o", str(folder / name)])
    (folder / "platform.xml").write_text(platform(keys, ranks))
    (folder / "hosts").write_text("".join(f"h{host}\n" for host in range(ranks)))
    # It has no way to give an empty message a cost beside the segments.
    options = [f"smpi/{key}:{re.sub('^[^:]*;', '', keys[key])}" for key in SMPI_KEYS]
    options += [f"smpi/bw-factor:{keys['bw-factor']}", "smpi/lat-factor:0:1", "network/TCP-gamma:0",
                "network/crosstraffic:0", "smpi/host-speed:1Gf", "smpi/cpu-threshold:1e-6",
                "smpi/coll-selector:mpich", "surf/precision:1e-12"]
    return ["smpirun", "-np", str(ranks), "-platform", str(folder / "platform.xml"), "-hostfile",
            str(folder / "hosts"), *(f"--cfg={option}" for option in options), str(folder / name),
            *arguments]


def calibrate(layout: str, machine: Path) -> None:
    run([MPIEXEC, "-n", "2", str(BUILD / "src/calibrate/mpicalibrate"), "--seconds", "0.5",
         str(machine)], LAYOUTS[layout])


def accuracy(layout: str, rounds: int, machine: Path, has_simgrid: bool) -> None:
    rows: dict[str, list[list[float]]] = {program: [] for program in PROGRAMS}
    for _ in range(rounds):
        calibrate(layout, machine)
        for program in PROGRAMS:
            real = reported(run(ours(2, program), LAYOUTS[layout])[0])
            commands = [ours(2, program, machine)]
            commands += [simgrid(2, program, machine)] if has_simgrid else []
            errors = [100 * (reported(run(command)[0]) / real - 1) for command in commands]
            rows[program].append([1e3 * real, *errors])
    print(f"| {layout} | Real, ms (range) | Our error (range) | SimGrid's |\n|---|---|---|---|")
    for program, samples in rows.items():
        real_times, *all_errors = zip(*samples)
        middle = statistics.median(real_times)
        cells = [f"{middle:.1f} ({min(real_times):.1f} to {max(real_times):.1f})"]
        cells += [f"{statistics.median(each):+.0f}% ({min(each):+.0f} to {max(each):+.0f})"
                  for each in all_errors]
        print(f"| `{program}` | {' | '.join(cells)} |")


def speed(rounds: int, machine: Path) -> None:
    calibrate("tcp", machine)
    print("| Program | Ranks | Ours, s | SimGrid, s | Lead |\n|---|---|---|---|---|")
    for ranks, program in SPEED_RUNS:
        samples = [[run(command(ranks, program, machine))[1] for command in (ours, simgrid)]
                   for _ in range(rounds)]
        own, theirs = (statistics.median(each) for each in zip(*samples))
        print(f"| `{program}` | {ranks} | {own:.2f} | {theirs:.2f} | {theirs / own:.1f}× |",
              flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=[*LAYOUTS, "speed"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-simgrid", action="store_true")
    options = parser.parse_args()
    has_simgrid = bool(shutil.which("smpirun")) and not options.no_simgrid
    with tempfile.TemporaryDirectory() as folder:
        if options.table != "speed":
            accuracy(options.table, options.rounds, Path(folder, "machine"), has_simgrid)
        elif has_simgrid:
            speed(options.rounds, Path(folder, "machine"))
        else:
            parser.error("the table of speed needs SimGrid (Debian's libsimgrid-dev)")


if __name__ == "__main__":
    main()
