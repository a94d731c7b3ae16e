"""DOLFINx: a cube is partitioned by each partitioner, refined, saved and loaded."""

import numpy as np
from dolfinx import graph, io, mesh
from mpi4py import MPI

SIDE = 10
world = MPI.COMM_WORLD


def expect_cube(cube, side):
    assert cube.topology.index_map(0).size_global == (side + 1)**3
    cells = cube.topology.index_map(3)
    assert cells.size_global == 6 * side**3 and cells.size_local > 0
    corners = cube.geometry.x[cube.geometry.dofmap[:cells.size_local]]
    volume = abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 6
    assert np.isclose(world.allreduce(volume), 1)
    cube.topology.create_connectivity(2, 3)
    assert world.allreduce(len(mesh.exterior_facet_indices(cube.topology))) == 12 * side**2


for partitioner in graph.partitioner_scotch, graph.partitioner_parmetis, graph.partitioner_kahip:
    cube = mesh.create_box(world, [[0, 0, 0], [1, 1, 1]], [SIDE] * 3, partitioner=(
        mesh.create_cell_partitioner(partitioner(), mesh.GhostMode.shared_facet)))
    expect_cube(cube, SIDE)
cube.topology.create_entities(1)
with io.XDMFFile(world, "cube.xdmf", "w") as file:
    file.write_mesh(mesh.refine(cube)[0])
with io.XDMFFile(world, "cube.xdmf", "r") as file:
    expect_cube(file.read_mesh(), 2 * SIDE)
print("All right")
