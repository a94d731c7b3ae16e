"""Cases whose calls go through mpi4py. It takes bench.py's orders as main.c does."""

from __future__ import annotations

import importlib
import os
import socket
import sys
import time
from collections.abc import Callable

MPI = importlib.import_module("mpi4py.MPI")  # which only the peers' Pythons have
WORLD = MPI.COMM_WORLD
RANK = WORLD.rank
PARTNER = RANK ^ 1
WINDOW = 64


def stamp(buffer: bytearray, serial: int) -> None:
    """Only the ends: a loop in Python would take longer than the message."""
    buffer[0] = buffer[-1] = serial % 100


def check(buffer: bytearray, value: int) -> None:
    if not buffer[0] == buffer[-1] == value:
        print("bench: wrong data arrived", file=sys.stderr, flush=True)
        WORLD.Abort(1)


def latency(out: bytearray, into: bytearray, repeats: int) -> int:
    for serial in range(2 * repeats):
        if serial % 2 == RANK % 2:
            stamp(out, serial)
            WORLD.Send(out, PARTNER)
        else:
            WORLD.Recv(into, PARTNER)
            check(into, serial % 100)
    return 2


def objects(out: bytearray, _: bytearray, repeats: int) -> int:
    for serial in range(2 * repeats):
        if serial % 2 == RANK % 2:
            stamp(out, serial)
            WORLD.send(out, PARTNER)
        else:
            check(WORLD.recv(source=PARTNER), serial % 100)
    return 2


def rate(out: bytearray, into: bytearray, repeats: int) -> int:
    landings = [bytearray(into) for _ in range(WINDOW)]
    for serial in range(repeats):
        stamp(out, serial)
        MPI.Request.Waitall([WORLD.Irecv(landing, PARTNER) for landing in landings]
                            + [WORLD.Isend(out, PARTNER) for _ in landings])
        check(landings[-1], serial % 100)
    return WINDOW


def allreduce(out: bytearray, into: bytearray, repeats: int) -> int:
    terms, totals = [out, MPI.UINT64_T], [into, MPI.UINT64_T]
    for serial in range(repeats):
        stamp(out, serial)
        WORLD.Allreduce(terms, totals)
        check(into, WORLD.size * (serial % 100))
    return 1


Case = Callable[[bytearray, bytearray, int], int]
CASES: dict[str, Case] = {case.__name__: case for case in (latency, objects, rate, allreduce)}


def time_for(case: Case, size: int, seconds: float) -> float:
    out, into, repeats = bytearray(size), bytearray(size), 1
    while True:
        WORLD.Barrier()
        start = time.perf_counter()
        operations = repeats * case(out, into, repeats)
        elapsed: float = WORLD.allreduce(time.perf_counter() - start, MPI.MAX)
        if elapsed >= seconds / 2 and repeats > 1:
            return elapsed / operations
        repeats *= 2


def serve(path: str) -> None:
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(path)
        library = MPI.Get_library_version().splitlines()[0].split(",")[0].strip("\0")
        link.sendall(f"{RANK} {os.getpid()} {library}\n".encode())
        for order in link.makefile():
            name, size, seconds = order.split()
            link.sendall(f"{time_for(CASES[name], int(size), float(seconds))}\n".encode())


if __name__ == "__main__":
    serve(sys.argv[-1])
