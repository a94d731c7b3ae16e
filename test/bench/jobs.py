"""Starts, questions and ends the benchmark's jobs. main.c describes the protocol."""

from __future__ import annotations

import os
import select
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from libraries import Failure, Library
from rows import Row, Shape

HANG_SECONDS = 20


class WrongData(Failure):
    """A receiver found something other than what was sent."""


class Job:
    """One run of mpiexec. Closing it leaves no process behind."""

    def __init__(self, library: Library, shape: Shape, program: Path, words: list[str]) -> None:
        command, environment = library.command(shape, program)
        self.cleanup = ExitStack()
        self.log = self.cleanup.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
        self.rank_handles: list[int] = []
        self.started = time.perf_counter()
        self.launcher = subprocess.Popen(
            command + words, env=environment, stdin=subprocess.DEVNULL, stdout=self.log,
            stderr=self.log, start_new_session=True)
        self.ended = self.handle_of(self.launcher.pid)

    def handle_of(self, pid: int) -> int:
        """A descriptor that stays with this very process, and is readable once it has ended."""
        handle = os.pidfd_open(pid)
        self.cleanup.callback(os.close, handle)
        return handle

    def has_ended(self, patience: float) -> bool:
        return bool(select.select([self.ended], [], [], patience)[0])

    def failure(self, what: str) -> Failure:
        self.has_ended(1)  # lets the launcher pass on the ranks' last words
        self.log.seek(0)
        output = self.log.read()
        if "bench: wrong data" in output:
            return WrongData("WRONG DATA")
        lines = [line.strip() for line in output.splitlines() if any(map(str.isalpha, line))]
        return Failure("\n    ".join([what, *lines[:5]]))

    def close(self) -> None:
        if not self.has_ended(0):
            self.launcher.terminate()
            if not self.has_ended(2):
                os.killpg(self.launcher.pid, signal.SIGKILL)
        for handle in self.rank_handles:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(handle, signal.SIGKILL)
        self.launcher.wait()
        self.cleanup.close()


def time_launch(library: Library, shape: Shape, program: Path) -> float:
    job = Job(library, shape, program, ["launch"])
    try:
        if not job.has_ended(HANG_SECONDS):
            raise job.failure("hung")
        seconds = time.perf_counter() - job.started
        if job.launcher.wait():
            raise job.failure("failed")
        return seconds
    finally:
        job.close()


class Server(Job):
    """A job that stays alive, asleep between measurements."""

    def __init__(self, library: Library, shape: Shape, program: Path) -> None:
        self.links: list[socket.socket] = []
        with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as door:
            door.bind(f"{folder}/door")
            door.listen(shape.ranks)
            level = ["-m"] if shape.thread_multiple else []
            super().__init__(library, shape, program, [*level, "serve", f"{folder}/door"])
            try:
                for _ in range(shape.ranks):
                    self.admit(door, library)
            except BaseException:
                self.close()
                raise

    def admit(self, door: socket.socket, library: Library) -> None:
        self.wait_for(door)
        self.links.append(door.accept()[0])
        rank, pid, *version = self.read_line(self.links[-1]).split()
        self.rank_handles.append(self.handle_of(int(pid)))
        self.version = " ".join(version)
        if library.says not in self.version:
            raise Failure(f"loaded the wrong library: {self.version}")
        # Launchers differ in where they bind, so give every library the same places.
        cpus = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(int(pid), {cpus[int(rank) % len(cpus)]})

    def wait_for(self, link: socket.socket, seconds: float = 0) -> None:
        ready = select.select([link.fileno(), self.ended], [], [], HANG_SECONDS + seconds)[0]
        if link.fileno() not in ready:
            raise self.failure("failed" if ready else "hung")

    def read_line(self, link: socket.socket, seconds: float = 0) -> str:
        line = b""
        while not line.endswith(b"\n"):
            self.wait_for(link, seconds)
            part = link.recv(4096)
            if not part:
                raise self.failure("failed")
            line += part
        return line.decode()

    def time(self, row: Row, seconds: float) -> float:
        try:
            for link in self.links:
                link.sendall(f"{row.case} {row.argument} {seconds}\n".encode())
            return max(float(self.read_line(link, 4 * seconds)) for link in self.links)
        except ConnectionError:
            raise self.failure("failed") from None

    def hang_up(self) -> None:
        for link in self.links:
            link.close()

    def close(self) -> None:
        self.hang_up()
        self.has_ended(2)
        super().close()
