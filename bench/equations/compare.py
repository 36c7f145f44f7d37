"""Times parac against Devito, PyAMG and SciPy, and checks that all compute the same."""

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
PARTS = ["explicit", "poisson", "start"]

Result = tuple[float, float]
"""Seconds, and the norm of the field."""


def timed(*command: object) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True
    )
    return time.perf_counter() - start, done.stdout


def flags(constants: dict[str, int]) -> list[str]:
    return [f"-D{name}={value}" for name, value in constants.items()]


def ours(parac: Path, source: str, constants: dict[str, int]) -> Result:
    """The fastest of three whole processes."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        timed(parac, "cc", HERE / source, *flags(constants), "-o", program)
        seconds, output = min(timed(program) for _ in range(3))
    return seconds, float(output)


def theirs(script: str, *arguments: object, limit: float | None = None) -> Result:
    """The seconds are infinite if the whole process passes the limit."""
    command = [sys.executable, str(HERE / script), *map(str, arguments)]
    try:
        done = subprocess.run(
            command, check=True, stdout=subprocess.PIPE, timeout=limit
        )
    except subprocess.TimeoutExpired:
        return math.inf, math.nan
    seconds, norm = done.stdout.split()[-2:]
    return float(seconds), float(norm)


def ratio(title: str, own: Result, peer: str, other: Result, tolerance: float) -> float:
    if math.isfinite(other[0]) and not math.isclose(
        own[1], other[1], rel_tol=tolerance
    ):
        sys.exit(f"{title}: parac's norm is {own[1]}, and that of {peer} is {other[1]}")
    gain = other[0] / own[0]
    print(
        f"| {title} | {own[0]:.3f} | {peer} | {other[0]:.3f} | {gain:.2f}x |",
        flush=True,
    )
    return gain


def explicit(parac: Path, shrink: int) -> None:
    """Both sides count the time loop alone: parac's time is less that of a run of no steps."""
    cases = [("heat", {"n": 4096 // shrink, "steps": 500}, 1e-9)]
    cases += [
        ("wave", {"n": 400 // shrink, "steps": 200, "order": p}, 1e-2) for p in (2, 8)
    ]
    gains = []
    for problem, constants, tolerance in cases:
        seconds, norm = ours(parac, f"{problem}.deq", constants)
        seconds -= ours(parac, f"{problem}.deq", constants | {"steps": 0})[0]
        peer = min(
            theirs("devito_peer.py", problem, *constants.values()) for _ in range(2)
        )
        title = " ".join([problem, *flags(constants)])
        gains.append(ratio(title, (seconds, norm), "Devito", peer, tolerance))
    print(f"| **geometric mean** | | | | **{statistics.geometric_mean(gains):.2f}x** |")


def poisson(parac: Path, shrink: int, limit: float) -> None:
    for dimensions, n in [(2, 2048 // shrink), (3, 256 // shrink)]:
        source = f"poisson{dimensions}.deq"
        own, half = (ours(parac, source, {"n": size}) for size in (n, n // 2))
        methods = ["classical", "aggregation", "cg"]
        peers = {
            it: theirs("poisson_peer.py", it, dimensions, n, limit=limit)
            for it in methods
        }
        best = min(methods, key=lambda it: peers[it][0])
        ratio(f"{source} -Dn={n}", own, best, peers[best], 1e-6)
        growth = own[0] / half[0] / 2**dimensions
        print(
            f"| the same at n / 2 | {half[0]:.3f} | | | time per node grows {growth:.2f}x |"
        )


def start(parac: Path) -> None:
    """A whole `parac run` that does next to nothing, at the least size that gets all its code."""
    cases = [
        ("heat", {"n": 512, "steps": 8}),
        ("poisson2", {"n": 128}),
        ("poisson3", {"n": 32}),
    ]
    cases += [("wave", {"n": 128, "steps": 8, "order": p}) for p in (2, 8)]
    for problem, constants in cases:
        seconds, _ = timed(parac, "run", HERE / f"{problem}.deq", *flags(constants))
        print(
            f"| parac run {problem} {' '.join(flags(constants))} | {seconds:.2f} | | | |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument(
        "--parac", type=Path, default=HERE.parents[1] / "target/release/parac"
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--shrink", type=int, default=1, help="divide each mesh by this"
    )
    parser.add_argument(
        "--limit", type=float, default=120, help="seconds for a Poisson peer"
    )
    options = parser.parse_args()
    os.environ["PARAC_CACHE_MB"] = "0"
    for variable in ["PARAC_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]:
        os.environ[variable] = str(options.threads)
    print(
        "| Problem | parac | Best peer | Its seconds | Ratio |\n|---|--:|---|--:|--:|"
    )
    if options.only in (None, "explicit"):
        explicit(options.parac, options.shrink)
    if options.only in (None, "poisson"):
        poisson(options.parac, options.shrink, options.limit)
    if options.only in (None, "start"):
        start(options.parac)


if __name__ == "__main__":
    main()
