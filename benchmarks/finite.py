"""One ML-AMP step on the packed tensor, against dense NumPy and the bandwidth of the memory.

Both sides store single precision and use every core. The script needs 6 GB of memory.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
from timing import best_seconds, print_table

from spikescape.solvers.finite.amp import amp
from spikescape.solvers.finite.instance import generate
from spikescape.solvers.finite.room import instance_bytes
from spikescape.solvers.model import Model
from spikescape.solvers.threads import for_each

SIZES = ((3, 1000), (3, 300), (3, 100), (3, 30), (4, 170), (4, 60), (4, 20), (5, 50))
HEADLINE = (3, 1000)
ROUNDS = 3  # the contenders take turns, since a shared machine's bandwidth drifts

Work = Callable[[], object]


def peak_gigabytes() -> float:
    run = "import spikescape; spikescape.run('finite-amp', n=1000, seeds=2, max_iterations=3)"
    subprocess.run([sys.executable, "-c", run], check=True)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e9


def memory_reads(pieces: np.ndarray) -> list[Work]:
    rows, vector = pieces.reshape(-1, 4096), np.ones(4096, np.float32)
    return [
        lambda: for_each(len(pieces), lambda i: pieces[i].view(np.int32).max()),
        lambda: pieces.ravel() @ pieces.ravel(),
        lambda: rows @ vector,
    ]


def dense_forces(p: int, n: int) -> list[Work]:
    """The force alone, contracting the first index first, or the last."""
    tensor, matrix, x = (np.full((n,) * order, 1 / n, np.float32) for order in (p, 2, 1))

    def force(first: bool) -> object:
        contracted = tensor
        for _ in range(p - 1):
            contracted = x @ contracted.reshape(n, -1) if first else contracted.reshape(-1, n) @ x
        return contracted + matrix @ x

    return [lambda: force(True), lambda: force(False)]


def packed_step(p: int, n: int) -> Work:
    instance = generate(Model.of({2: 2.7, p: 1}), n, seed=0)
    steps = amp(instance, 0.1, np.random.default_rng(0), temperature=0, iterations=10**6)
    return lambda: next(steps)


def fastest(ways: list[Work]) -> float:
    """The best time of any of these ways to do one thing."""
    return min(best_seconds(way, max(4, int(0.15 / best_seconds(way, 1)))) for way in ways)


def rows() -> Iterator[tuple[object, ...]]:
    gigabyte = np.ones((128, 1 << 21), np.float32)
    for p, n in SIZES:
        contenders = ([packed_step(p, n)], memory_reads(gigabyte), dense_forces(p, n))
        rounds = []
        for _ in range(ROUNDS):
            time.sleep(0.2)  # BLAS threads spin for a while after their last call
            rounds.append([fastest(ways) for ways in contenders])
        del contenders
        packed, read, dense = np.min(rounds, axis=0)
        bandwidth = gigabyte.nbytes / read
        share = instance_bytes(n, (2, p)) / packed / bandwidth
        target = "≥ 4, ≥ 70%" if (p, n) == HEADLINE else ""
        yield p, n, 1e3 * packed, bandwidth / 1e9, dense / packed, f"{share:.0%}", target


if __name__ == "__main__":
    print_table(("peak memory at p = 3, N = 1000 (GB)", "target"), [(peak_gigabytes(), "< 1")])
    measured = ("step (ms)", "bandwidth (GB/s)", "dense NumPy / ours", "share of bandwidth")
    print_table(("p", "N", *measured, "target"), rows())
