"""Linear algebra on the s×s blocks of a panel's rows. Nearly all of a run's time is spent here.

Two habits let these loops vectorise: indices are unsigned, which drops numba's wrap-around test,
and each pass keeps several sums or rows going.
"""

import numpy as np
from numpy import uint64 as unsigned

from spikescape.solvers.flow.radau import STAGES as S
from spikescape.solvers.jit import kernel
from spikescape.solvers.model import Floats

UNKNOWNS = S * S
inner = kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True, cache=False)


@inner
def add_products(
    block: Floats, rows: Floats, history: Floats, first: int, start: int, stop: int
) -> None:
    """block[i, j] += Σ rows[i, k] · history[first + j, k] over start ≤ k < stop, 3×3 at a time."""
    for j in range(0, S, 3):
        for i in range(0, S, 3):
            ax = ay = az = bx = by = bz = cx = cy = cz = 0.0
            for k in range(unsigned(start), unsigned(stop)):
                a, b, c = rows[i, k], rows[i + 1, k], rows[i + 2, k]
                x, y, z = (
                    history[first + j, k],
                    history[first + j + 1, k],
                    history[first + j + 2, k],
                )
                ax, ay, az = ax + a * x, ay + a * y, az + a * z
                bx, by, bz = bx + b * x, by + b * y, bz + b * z
                cx, cy, cz = cx + c * x, cy + c * y, cz + c * z
            sums = (ax, ay, az, bx, by, bz, cx, cy, cz)
            for n in range(9):
                block[i + n // 3, j + n % 3] += sums[n]


@inner
def invert_block(inverse: Floats, left: Floats, weight: Floats, column: int, right: Floats) -> None:
    """Invert the map X ↦ left·X − (W∘X)·right, with W the block of `weight` at `column`."""
    for entry in range(len(inverse)):
        inverse[entry] = 0.0
    for i in range(S):
        for j in range(S):
            row = (i * S + j) * UNKNOWNS
            for k in range(S):
                inverse[row + k * S + j] += left[i, k]
                inverse[row + i * S + k] -= weight[i, column + k] * right[k, j]
    _gauss_jordan(inverse)


@inner
def correct_block(
    x: Floats, column: int, source: Floats, left: Floats, inverse: Floats, f: Floats, df: Floats
) -> None:
    """One Newton step on left·X = source for the block X of `x` at `column`.

    The source depends on X through `f`, whose slope is `df`; `f` is kept up to date.
    """
    for i in range(S):
        for j in range(S):
            total = source[i, j]
            for k in range(S):
                total -= left[i, k] * x[k, unsigned(column + j)]
            source[i, j] = total
    residual = source.reshape(UNKNOWNS)
    for i in range(S):
        a = b = c = d = e = g = 0.0
        for k in range(UNKNOWNS):
            at, r = i * S * UNKNOWNS + k, residual[k]
            a += inverse[at] * r
            b += inverse[at + UNKNOWNS] * r
            c += inverse[at + 2 * UNKNOWNS] * r
            d += inverse[at + 3 * UNKNOWNS] * r
            e += inverse[at + 4 * UNKNOWNS] * r
            g += inverse[at + 5 * UNKNOWNS] * r
        steps = (a, b, c, d, e, g)
        for j in range(S):
            entry = unsigned(column + j)
            x[i, entry] += steps[j]
            f[i, entry] += df[i, entry] * steps[j]


@inner
def _gauss_jordan(a: Floats) -> None:
    """Invert a flat matrix in place, with row pivoting. LAPACK takes three times as long."""
    n = UNKNOWNS
    swapped, pivot_row = np.empty(n, np.int64), np.empty(n)
    for k in range(n):
        best, largest = k, 0.0
        for i in range(k, n):
            if abs(a[unsigned(i * n + k)]) > largest:
                best, largest = i, abs(a[unsigned(i * n + k)])
        swapped[k], scale = best, 1 / a[unsigned(best * n + k)]
        for j in range(n):
            pivot_row[j] = a[unsigned(best * n + j)] * scale
            a[unsigned(best * n + j)] = a[k * n + j]
        for top in range(0, n * n, 4 * n):
            at = top + k
            factors = a[at], a[at + n], a[at + 2 * n], a[at + 3 * n]
            for j in range(n):
                entry = pivot_row[j]
                for i in range(4):
                    a[unsigned(top + i * n + j)] -= factors[i] * entry
            for i in range(4):
                a[unsigned(at + i * n)] = -factors[i] * scale
        for j in range(n):
            a[k * n + j] = pivot_row[j]
        a[k * n + k] = scale
    for k in range(n - 1, -1, -1):
        if swapped[k] != k:
            for row in range(0, n * n, n):
                here, there = unsigned(row + k), unsigned(row + swapped[k])
                a[here], a[there] = a[there], a[here]
