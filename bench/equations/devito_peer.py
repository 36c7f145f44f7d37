"""heat.deq and wave.deq in Devito. Prints the seconds of the time loop, and the field's norm.

devito_peer.py heat N STEPS
devito_peer.py wave N STEPS ORDER
"""

import sys

import numpy as np
from devito import Eq, Function, Grid, Operator, TimeFunction, configuration


def advance(update: Eq, first: int, steps: int) -> float:
    """Leaves out compiling, and the search for the best block sizes."""
    tuning = ("aggressive", "preemptive")
    summary = Operator(update).apply(
        time_m=first, time_M=first + steps - 1, autotune=tuning
    )
    return sum(section.time for section in summary.values())


def heat(n: int, steps: int) -> tuple[float, np.ndarray]:
    grid = Grid(shape=(n + 1,) * 2, extent=(1.0,) * 2, dtype=np.float64)
    u = TimeFunction(name="u", grid=grid, space_order=2)
    profile = np.sin(8 * np.pi * np.linspace(0, 1, n + 1))
    u.data[0] = np.outer(profile, profile)
    update = Eq(u.forward, u + 0.2 / n**2 * u.laplace, subdomain=grid.interior)
    return advance(update, 0, steps), u.data[steps % 2]


def wave(n: int, steps: int, order: int) -> tuple[float, np.ndarray]:
    """Devito takes the nodes beyond the faces as zeros, where parac extrapolates them."""
    grid = Grid(shape=(n + 1,) * 3, extent=(1.0,) * 3, dtype=np.float32)
    u = TimeFunction(name="u", grid=grid, time_order=2, space_order=order)
    courant = Function(name="courant", grid=grid, space_order=0)
    nodes = np.linspace(0, 1, n + 1, dtype=np.float32)
    profile = (4 * nodes * (1 - nodes)) ** 2
    u.data[0] = u.data[1] = np.einsum("i,j,k->ijk", profile, profile, profile)
    courant.data[:] = np.broadcast_to(((0.2 + 0.1 * nodes) / n) ** 2, grid.shape)
    update = Eq(
        u.forward, 2 * u - u.backward + courant * u.laplace, subdomain=grid.interior
    )
    return advance(update, 1, steps), u.data[(steps + 1) % 3]


def main(problem: str, *sizes: str) -> None:
    configuration["language"] = "openmp"
    configuration["log-level"] = "ERROR"
    numbers = map(int, sizes)
    seconds, field = heat(*numbers) if problem == "heat" else wave(*numbers)
    print(seconds, np.linalg.norm(np.asarray(field, dtype=np.float64)))


if __name__ == "__main__":
    main(*sys.argv[1:])
