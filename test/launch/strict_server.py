"""strict_server.py RANKS MAPPING COMMAND...: a PMI-1 launcher that allows as little as any does.

Like Slurm's, it limits the whole line, takes one request at a time and shows a key only after a
barrier. It also leaves out rc, puts cmd last and adds a field of its own.
"""

import os
import socket
import subprocess
import sys
import threading

size, mapping, command = int(sys.argv[1]), sys.argv[2], sys.argv[3:]
visible = {"PMI_process_mapping": mapping}
pending: dict[str, str] = {}
barrier = threading.Barrier(size, action=lambda: visible.update(pending))
statuses: list[int] = []

FIXED = {
    "init": "pmi_version=1 pmi_subversion=1 cmd=response_to_init",
    "get_maxes": "kvsname_max=256 keylen_max=64 vallen_max=1024 cmd=maxes",
    "get_my_kvsname": "kvsname=7.0 cmd=my_kvsname",
    "get_appnum": "appnum=-1 cmd=appnum",
    "get_universe_size": f"size={size} cmd=universe_size",
    "finalize": "cmd=finalize_ack",
}


def answer(request: dict[str, str]) -> str:
    if request["cmd"] in FIXED:
        return FIXED[request["cmd"]]
    if request["cmd"] == "barrier_in":
        barrier.wait(60)
        return "cmd=barrier_out"
    key = request["key"]
    assert request["kvsname"] == "7.0" and len(key) < 64
    if request["cmd"] == "put":
        assert key not in pending
        pending[key] = request["value"]
        return "cmd=put_result"
    return f"value={visible[key]} cmd=get_result" if key in visible else "rc=1 cmd=get_result"


def serve(rank: int) -> None:
    ours, theirs = socket.socketpair()
    identity = {"PMI_FD": str(theirs.fileno()), "PMI_RANK": str(rank), "PMI_SIZE": str(size)}
    process = subprocess.Popen(command, env=os.environ | identity, pass_fds=[theirs.fileno()])
    theirs.close()
    with ours:
        while line := ours.recv(1024).decode():
            assert line.endswith("\n") and line.count("\n") == 1
            request = dict(field.split("=", 1) for field in line.split())
            ours.sendall(f"extra=1  {answer(request)} \n".encode())
    statuses.append(process.wait())


threads = [threading.Thread(target=serve, args=[rank]) for rank in range(size)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
sys.exit(statuses != [0] * size)
