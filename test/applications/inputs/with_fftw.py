"""FFTW's distributed transform, against NumPy's serial one."""

import sys
from ctypes import CDLL, RTLD_GLOBAL, c_ssize_t, c_void_p

import numpy as np
from mpi4py import MPI

FORWARD, ESTIMATE, SIDE = -1, 64, 64
world = MPI.COMM_WORLD
CDLL(MPI.__file__, RTLD_GLOBAL)  # FFTW does not name an MPI library of its own
fftw = CDLL(f"{sys.prefix}/lib/libfftw3_mpi.so.3")
fftw.fftw_mpi_init()
fftw.fftw_mpi_plan_dft_3d.restype = c_void_p

whole = np.random.default_rng(1).random((SIDE,) * 3).astype(complex)
source = np.split(whole, world.size)[world.rank].copy()
result = np.empty_like(source)
plan = c_void_p(fftw.fftw_mpi_plan_dft_3d(
    *[c_ssize_t(SIDE)] * 3, c_void_p(source.ctypes.data), c_void_p(result.ctypes.data),
    world.py2f(), FORWARD, ESTIMATE))
for turn in range(100):
    fftw.fftw_execute(plan)
assert np.allclose(result, np.split(np.fft.fftn(whole), world.size)[world.rank])
fftw.fftw_destroy_plan(plan)
print("All right")
