"""PETSc and the solvers under it, on a Poisson problem whose solution is known."""

from petsc4py import PETSc

SIDE = 96
SOLVERS = [("cg", "jacobi", None), ("pipecg", "bjacobi", None), ("gmres", "asm", None),
           ("cg", "gamg", None), ("cg", "hypre", None), ("preonly", "lu", "mumps"),
           ("preonly", "lu", "superlu_dist")]


def laplacian():
    """Rank 0 sets every entry, so that assembly has to send them."""
    matrix = PETSc.Mat().createAIJ(SIDE**2, nnz=(5, 5))
    for row in range(SIDE**2 if matrix.comm.rank == 0 else 0):
        y, x = divmod(row, SIDE)
        near = [j * SIDE + i for j, i in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1))
                if 0 <= i < SIDE and 0 <= j < SIDE]
        matrix.setValues(row, [row, *near], [4] + [-1] * len(near))
    matrix.assemble()
    return matrix


def solve(matrix, method, preconditioner, package):
    right, load = matrix.createVecs()
    right.setRandom()
    matrix.mult(right, load)
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setType(method)
    solver.setTolerances(rtol=1e-11)
    solver.pc.setType(preconditioner)
    if package:
        solver.pc.setFactorSolverType(package)
    found = right.duplicate()
    solver.solve(load, found)
    assert (found - right).norm() < 1e-6 * right.norm(), (method, preconditioner, package)
    solver.destroy()


poisson = laplacian()
for choice in SOLVERS:
    solve(poisson, *choice)
# Its other ways to exchange ghost values: neighbourhood collectives and one-sided calls.
for exchange in "neighbor", "window":
    PETSc.Options()["sf_type"] = exchange
    solve(laplacian(), *SOLVERS[0])
print("All right")
