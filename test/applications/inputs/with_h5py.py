"""Parallel HDF5: each rank writes columns and reads rows; then serial HDF5 reads the file."""

import h5py
import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
whole = np.arange(1024 * 1024, dtype="d").reshape(1024, 1024)
columns = np.s_[:, 1024 * rank // size:1024 * (rank + 1) // size]
storage = {"plain": {}, "chunked": {"chunks": (100, 100)},
           "packed": {"chunks": (128, 384), "compression": 1}}

with h5py.File("data.h5", "w", driver="mpio", comm=world) as file:
    for name, options in storage.items():
        data = file.create_dataset(name, whole.shape, "d", **options)
        with data.collective:
            data[columns] = whole[columns]
    file.create_dataset("independent", whole.shape, "d")[columns] = whole[columns]
    with (data := file.create_dataset("comb", (64, 1024), "d")).collective:
        data[:, rank::size] = whole[:64, rank::size]
    for step in range(100):
        file.create_group(f"step {step}").attrs["time"] = step / 4

with h5py.File("data.h5", "r+", driver="mpio", comm=world) as file:
    for name in [*storage, "independent"]:
        with (data := file[name]).collective:
            assert (data[rank::size] == whole[rank::size]).all(), name
    file.atomic = True
    file["plain"][0, rank] = -1
    world.Barrier()
    assert (file["plain"][0, :size] == -1).all()

world.Barrier()
if rank == 0:
    with h5py.File("data.h5") as file:
        assert all((file[name][:] == whole).all() for name in ("chunked", "packed", "independent"))
        assert (file["comb"][:] == whole[:64]).all() and file["step 99"].attrs["time"] == 24.75
print("All right")
