"""ADIOS2: steps written in columns and read back in rows."""

import numpy as np
from adios2 import Stream
from mpi4py import MPI

world = MPI.COMM_WORLD
whole = np.arange(512 * 512, dtype="d").reshape(512, 512)
share = 512 // world.size
first = share * world.rank

with Stream("data.bp", "w", world) as stream:
    for step in range(20):
        stream.begin_step()
        stream.write("heat", whole[:, first:first + share] + step, [512, 512], [0, first],
                     [512, share])
        stream.end_step()
with Stream("data.bp", "r", world) as stream:
    right = [(stream.read("heat", [first, 0], [share, 512]) == whole[first:first + share] + step)
             .all() for step, _ in enumerate(stream.steps())]
assert right == [True] * 20
print("All right")
