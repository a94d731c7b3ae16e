"""Objects, arrays, datatypes, windows, files and spawn through mpi4py."""

import sys

import numpy as np
from mpi4py import MPI
from mpi4py.util import dtlib, pkl5

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
left, right = (rank - 1) % size, (rank + 1) % size
total = size * (size - 1) // 2

for turn in range(3000):
    assert world.sendrecv({"turn": turn, "from": rank}, right) == {"turn": turn, "from": left}
    assert world.allreduce(rank + turn) == total + turn * size
assert world.alltoall([(rank, to) for to in range(size)]) == [(by, rank) for by in range(size)]
assert pkl5.Intracomm(world).bcast(np.arange(10**6) if rank == 1 else None, 1)[-1] == 10**6 - 1

for count in 1, 1000, 10**6:
    ramp, sums = np.arange(count, dtype="d"), np.empty(count)
    for turn in range(20):
        world.Allreduce(ramp + rank, sums)
    assert (sums == ramp * size + total).all()

record = np.dtype([("id", "i2"), ("place", "f8", 3)], align=True)
records = np.zeros(5000, record)
records["id"], records["place"] = rank, rank / 2
datatype = dtlib.from_numpy_dtype(record).Commit()
world.Sendrecv([records.copy(), datatype], right, recvbuf=[records, datatype])
assert (records["id"] == left).all() and (records["place"] == left / 2).all()
datatype.Free()

window = MPI.Win.Allocate(8, 8, comm=world)
np.frombuffer(window, "i8")[0] = 0
world.Barrier()
tickets = np.empty((500, 1), "i8")
window.Lock_all()
for ticket in tickets:
    window.Fetch_and_op(np.ones(1, "i8"), ticket, 0)
    window.Flush(0)
window.Unlock_all()
assert sorted(np.concatenate(world.allgather(tickets)).flat) == list(range(500 * size))
window.Free()

file = MPI.File.Open(world, "numbers", MPI.MODE_CREATE | MPI.MODE_WRONLY)
comb = MPI.INT.Create_resized(0, 4 * size).Commit()
file.Set_view(4 * rank, MPI.INT, comb)
file.Write_all(np.arange(rank, 10000 * size, size, "i"))
file.Close()
world.Barrier()
assert (np.fromfile("numbers", "i") == np.arange(10000 * size)).all()

if "spawn" in sys.argv:
    child = "from mpi4py import MPI; p = MPI.Comm.Get_parent(); p.allgather(7); p.Disconnect()"
    children = world.Spawn(sys.executable, ["-c", child], 2)
    assert children.allgather(rank) == [7, 7]
    children.Disconnect()
print("All right")
