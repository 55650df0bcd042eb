"""Linear algebra on the s×s blocks of a panel's rows. Nearly all of a run's time is spent here."""

import numpy as np

from spikescape.solvers.flow.radau import STAGES as S
from spikescape.solvers.jit import kernel
from spikescape.solvers.model import Floats

UNKNOWNS = S * S


@kernel(no_cpython_wrapper=True)
def add_products(
    block: Floats, rows: Floats, history: Floats, first: int, start: int, stop: int
) -> None:
    """block[i, j] += Σ rows[i, k] · history[first + j, k], over start ≤ k < stop."""
    for j in range(0, S, 2):
        for i in range(0, S, 2):
            a = b = c = d = 0.0
            for k in range(np.uint64(start), np.uint64(stop)):
                x, y = history[first + j, k], history[first + j + 1, k]
                a += rows[i, k] * x
                b += rows[i, k] * y
                c += rows[i + 1, k] * x
                d += rows[i + 1, k] * y
            block[i, j] += a
            block[i, j + 1] += b
            block[i + 1, j] += c
            block[i + 1, j + 1] += d


@kernel(no_cpython_wrapper=True)
def invert_block(inverse: Floats, left: Floats, weight: Floats, column: int, right: Floats) -> None:
    """Invert the map X ↦ left·X − (W∘X)·right, with W the block of `weight` at `column`."""
    for row in range(UNKNOWNS):
        for entry in range(UNKNOWNS):
            inverse[row, entry] = 0.0
    for i in range(S):
        for j in range(S):
            for k in range(S):
                inverse[i * S + j, k * S + j] += left[i, k]
                inverse[i * S + j, i * S + k] -= weight[i, column + k] * right[k, j]
    _gauss_jordan(inverse)


@kernel(no_cpython_wrapper=True)
def correct_block(
    x: Floats, column: int, source: Floats, left: Floats, inverse: Floats, f: Floats, df: Floats
) -> float:
    """One Newton step on left·X = source for the block X of `x` at `column`. Return its size.

    The source depends on X through `f`, whose slope is `df`; `f` is kept up to date.
    """
    for i in range(S):
        for k in range(S):
            for j in range(S):
                source[i, j] -= left[i, k] * x[k, np.uint64(column + j)]
    residual = source.reshape(UNKNOWNS)
    size = 0.0
    for i in range(S):
        for j in range(S):
            step = 0.0
            for k in range(UNKNOWNS):
                step += inverse[i * S + j, k] * residual[k]
            at = np.uint64(column + j)
            x[i, at] += step
            f[i, at] += df[i, at] * step
            size += abs(step)
    return size


@kernel(no_cpython_wrapper=True)
def _gauss_jordan(a: Floats) -> None:
    """Invert in place, with row pivoting. At this size LAPACK takes several times as long."""
    swapped = np.empty(UNKNOWNS, np.int64)
    pivot_row = np.empty(UNKNOWNS)
    for k in range(UNKNOWNS):
        best = k
        for i in range(k + 1, UNKNOWNS):
            if abs(a[i, k]) > abs(a[best, k]):
                best = i
        swapped[k] = best
        scale = 1 / a[best, k]
        a[best, k] = 1.0
        for j in range(UNKNOWNS):
            pivot_row[j] = a[best, j] * scale
            a[best, j] = a[k, j]
        for i in range(UNKNOWNS):
            factor = a[i, k]
            a[i, k] = 0.0
            for j in range(UNKNOWNS):
                a[i, j] -= factor * pivot_row[j]
        for j in range(UNKNOWNS):
            a[k, j] = pivot_row[j]
    for k in range(UNKNOWNS - 1, -1, -1):
        for i in range(UNKNOWNS):
            a[i, k], a[i, swapped[k]] = a[i, swapped[k]], a[i, k]
