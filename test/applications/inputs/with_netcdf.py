"""Parallel NetCDF, on HDF5 and on PnetCDF: records written in columns and read back serially."""

import numpy as np
from mpi4py import MPI
from netCDF4 import Dataset

world = MPI.COMM_WORLD
whole = np.arange(20 * 256 * 256, dtype="f").reshape(20, 256, 256)
mine = slice(256 * world.rank // world.size, 256 * (world.rank + 1) // world.size)

for form in "NETCDF4", "NETCDF3_64BIT_DATA":
    with Dataset(form, "w", parallel=True, comm=world, format=form) as file:
        for name, length in ("time", None), ("y", 256), ("x", 256):
            file.createDimension(name, length)
        heat = file.createVariable("heat", "f4", ("time", "y", "x"))
        heat.set_collective(True)
        for step, plane in enumerate(whole):
            heat[step, :, mine] = plane[:, mine]
    with Dataset(form, parallel=True, comm=world) as file:
        file["heat"].set_collective(True)
        assert (file["heat"][:, mine] == whole[:, mine]).all(), form
    with Dataset(form) as file:
        assert (file["heat"][:] == whole).all(), form
print("All right")
