"""Meep: the lowest mode of a metal box, against the grid's own dispersion relation."""

import meep as mp
import numpy as np

SIDES, RESOLUTION, COURANT = np.array([1, 0.75]), 40, 0.5
assert mp.count_processors() > 1

waves = np.linalg.norm(np.sin(np.pi / (2 * RESOLUTION * SIDES)))
right = np.arcsin(COURANT * waves) * RESOLUTION / (np.pi * COURANT)
pulse = mp.Source(mp.GaussianSource(0.8, fwidth=0.3), mp.Ez, center=mp.Vector3(0.1, 0.05))
box = mp.Simulation(cell_size=mp.Vector3(*SIDES), resolution=RESOLUTION, Courant=COURANT,
                    sources=[pulse])
probe = mp.Harminv(mp.Ez, mp.Vector3(-0.2, -0.1), 0.8, 0.3)
box.run(mp.after_sources(probe), until_after_sources=60)
assert abs(max(probe.modes, key=lambda mode: abs(mode.amp)).freq - right) < 1e-5, probe.modes
print("All right")
