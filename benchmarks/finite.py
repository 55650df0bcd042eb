"""One ML-AMP step on the packed tensor, against dense NumPy and the bandwidth of the memory.

Both sides store single precision and use every core. The largest dense tensor takes 4 GB.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np
from timing import best_seconds, print_table

from spikescape.solvers.finite.amp import amp
from spikescape.solvers.finite.instance import generate
from spikescape.solvers.finite.room import instance_bytes
from spikescape.solvers.finite.threads import for_each
from spikescape.solvers.model import Model

SIZES = ((3, 1000), (3, 300), (3, 100), (3, 30), (4, 170), (4, 60), (4, 20), (5, 50))
HEADLINE = (3, 1000)


def peak_gigabytes() -> float:
    run = "import spikescape; spikescape.run('finite-amp', n=1000, seeds=2, max_iterations=3)"
    subprocess.run([sys.executable, "-c", run], check=True)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e9


def bandwidth() -> float:
    """Bytes read per second: the best of a threaded maximum and two BLAS products, on 1 GB."""
    pieces = np.ones((128, 1 << 21), np.float32)
    rows, vector = pieces.reshape(-1, 4096), np.ones(4096, np.float32)
    reads = (
        lambda: for_each(len(pieces), lambda i: pieces[i].view(np.int32).max()),
        lambda: pieces.ravel() @ pieces.ravel(),
        lambda: rows @ vector,
    )
    return pieces.nbytes / min(best_seconds(read, 20) for read in reads)


def dense_seconds(p: int, n: int, repeats: int) -> float:
    """The force alone, contracting the first index first or the last, whichever is faster."""
    tensor, matrix, x = (np.full((n,) * order, 1 / n, np.float32) for order in (p, 2, 1))

    def force(first: bool) -> object:
        contracted = tensor
        for _ in range(p - 1):
            contracted = x @ contracted.reshape(n, -1) if first else contracted.reshape(-1, n) @ x
        return contracted + matrix @ x

    return min(
        best_seconds(lambda: force(True), repeats), best_seconds(lambda: force(False), repeats)
    )


def packed_seconds(p: int, n: int, repeats: int) -> float:
    time.sleep(0.3)  # BLAS threads spin for a while after their last call
    instance = generate(Model.of({2: 2.7, p: 1}), n, seed=0)
    steps = amp(instance, 0.1, np.random.default_rng(0), temperature=0, iterations=repeats)
    return best_seconds(lambda: next(steps), repeats)


def rows(bytes_per_second: float) -> Iterator[tuple[object, ...]]:
    for p, n in SIZES:
        repeats = 20 if n**p > 1e8 else 300
        packed, dense = packed_seconds(p, n, repeats), dense_seconds(p, n, repeats)
        share = instance_bytes(n, (2, p)) / packed / bytes_per_second
        target = "≥ 4, ≥ 70%" if (p, n) == HEADLINE else ""
        yield p, n, 1e3 * packed, dense / packed, f"{share:.0%}", target


if __name__ == "__main__":
    peak, bytes_per_second = peak_gigabytes(), bandwidth()
    print_table(
        ("peak memory at p = 3, N = 1000 (GB)", "target", "memory bandwidth (GB/s)"),
        [(peak, "< 1", bytes_per_second / 1e9)],
    )
    print_table(
        ("p", "N", "step (ms)", "dense NumPy / ours", "share of bandwidth", "target"),
        rows(bytes_per_second),
    )
