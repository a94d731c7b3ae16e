"""Uses mpiexec from an interactive shell on a terminal: typing, Ctrl-Z, bg, fg, Ctrl-C, Ctrl-D."""

import os
import pty
import re
import select
import sys
import time

os.environ.update(M=sys.argv[1], ACTOR=sys.argv[2], PS1="ready> ", TERM="dumb", HISTFILE="")
shell, terminal = pty.fork()
if shell == 0:
    os.execvp("bash", ["bash", "--norc", "--noediting", "-i"])
unread = ""


def send(text: str) -> None:
    os.write(terminal, text.encode())


def expect(pattern: str) -> re.Match[str]:
    """Consumes the screen up to the pattern. Group 1 is what came before it."""
    global unread
    while not (match := re.match(f"(.*?){pattern}", unread, re.DOTALL)):
        if not select.select([terminal], [], [], 60)[0]:
            sys.exit(f"waited for {pattern!r}, and saw {unread!r}")
        unread += os.read(terminal, 4096).decode()
    unread = unread[match.end():]
    return match


def await_state(pid: str, states: str) -> None:
    for _ in range(3000):
        with open(f"/proc/{pid}/stat") as stat:
            if stat.read().rsplit(") ")[-1][0] in states:
                return
        time.sleep(0.02)
    sys.exit(f"process {pid} did not reach one of the states {states}")


expect("ready> ")
send("$M -l -n 2 $ACTOR prompt\n")
expect(r"\[0\] size\? ")
send("5\n")
expect("5\r\n5\r\nready> ")

send("$M sh -c 'echo pid $$; exec tr a-z A-Z'\n")
rank = expect(r"pid (\d+)\r").group(2)
send("\x1a")
expect("Stopped.*ready> ")
await_state(rank, "T")
send("bg\n")
await_state(rank, "RS")
send("echo for the $((1 + 1))nd shell\n")
expect("for the 2nd shell")
send("fg\n")
expect("exec tr a-z A-Z'\r\n")
send("for the rank\n\x04")
expect("FOR THE RANK\r\nready> ")

send("$M -n 3 $ACTOR block\n")
expect(r"(pid \d+\s+){3}")
send("\x03")
handlers = expect("ready> ").group(1).count("SIGINT")
assert handlers == 3, f"{handlers} handlers ran"
send("echo status $?; exit\n")
expect("status 130")
os.waitpid(shell, 0)
