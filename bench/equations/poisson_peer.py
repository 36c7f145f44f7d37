"""poisson2.deq and poisson3.deq in PyAMG or SciPy. Prints the seconds, and the solution's norm.

The seconds leave out building the matrix, and take in building a hierarchy.

    poisson_peer.py classical|aggregation|cg DIMENSIONS N
"""

import sys
import time

import numpy as np
import pyamg
from scipy.sparse import csr_array
from scipy.sparse.linalg import cg

TOLERANCE = 1e-8
HIERARCHIES = {
    "classical": pyamg.ruge_stuben_solver,
    "aggregation": pyamg.smoothed_aggregation_solver,
}


def solve(method: str, matrix: csr_array, right: np.ndarray) -> np.ndarray:
    preconditioner = (
        HIERARCHIES[method](matrix).aspreconditioner() if method != "cg" else None
    )
    solution, status = cg(matrix, right, rtol=TOLERANCE, M=preconditioner)
    if status != 0:
        sys.exit(f"{method} did not converge")
    return solution


def main(method: str, dimensions: str, intervals: str) -> None:
    n = int(intervals)
    matrix = pyamg.gallery.poisson((n - 1,) * int(dimensions), format="csr")
    right = np.full(matrix.shape[0], 1 / n**2)
    start = time.perf_counter()
    solution = solve(method, matrix, right)
    print(time.perf_counter() - start, np.linalg.norm(solution))


if __name__ == "__main__":
    main(*sys.argv[1:])
