"""Linear algebra on the s×s blocks of a panel's rows. Nearly all of a run's time is spent here.

Two habits let these loops vectorise: indices are unsigned, which drops numba's wrap-around test,
and each pass keeps several rows going.
"""

from numpy import uint64 as unsigned

from spikescape.solvers.flow.radau import STAGES as S
from spikescape.solvers.jit import kernel, stack_array
from spikescape.solvers.model import Floats

UNKNOWNS = S * S
PADDED = -(-UNKNOWNS // 8) * 8  # the rows of an inverse fill whole vector registers
inner = kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True, cache=False)


@inner
def spread(source: Floats, rows: Floats, at: int, history: Floats, start: int, stop: int) -> None:
    """Add the block of `rows` at column `at`, times the rows of `history` there, to `source`.

    Only the columns from `start` to `stop` take part.
    """
    for i in range(0, S, 3):
        a, b, c = _six(rows, i, at), _six(rows, i + 1, at), _six(rows, i + 2, at)
        for k in range(unsigned(start), unsigned(stop)):
            x, y, z = source[i, k], source[i + 1, k], source[i + 2, k]
            for j in range(S):
                entry = history[unsigned(at + j), k]
                x, y, z = x + a[j] * entry, y + b[j] * entry, z + c[j] * entry
            source[i, k], source[i + 1, k], source[i + 2, k] = x, y, z


@inner
def add_products(source: Floats, at: int, rows: Floats, others: Floats, start: int) -> None:
    """Add rows · othersᵀ, over the columns from `start` to `at`, to the block of `source` there."""
    for i in range(S):
        a = b = c = d = e = f = 0.0
        for k in range(unsigned(start), unsigned(at)):
            x = rows[i, k]
            a, b, c = a + x * others[0, k], b + x * others[1, k], c + x * others[2, k]
            d, e, f = d + x * others[3, k], e + x * others[4, k], f + x * others[5, k]
        for j, total in enumerate((a, b, c, d, e, f)):
            source[i, unsigned(at + j)] += total


@inner
def invert_block(inverse: Floats, left: Floats, weight: Floats, at: int, right: Floats) -> None:
    """The transposed inverse of X ↦ left·X − (W∘X)·right, with W the block of `weight` at `at`."""
    a = stack_array(UNKNOWNS, PADDED)
    for row in range(UNKNOWNS):
        for column in range(PADDED):
            a[row, column] = 0.0
    for i in range(S):
        for j in range(S):
            for k in range(S):
                a[k * S + j, i * S + j] += left[i, k]
                a[i * S + k, i * S + j] -= weight[i, unsigned(at + k)] * right[k, j]
    _gauss_jordan(a)
    for row in range(UNKNOWNS):
        for column in range(PADDED):
            inverse[row * PADDED + column] = a[row, column]


@inner
def correct_block(
    x: Floats,
    at: int,
    source: Floats,
    left: Floats,
    right: Floats,
    inverse: Floats,
    f: Floats,
    df: Floats,
) -> None:
    """One Newton step on left·X − F·right = source, for the blocks at column `at`.

    F depends on X with the slope `df`, and is kept up to date.
    """
    residual, step = stack_array(1, UNKNOWNS), stack_array(1, PADDED)
    for i in range(S):
        for j in range(S):
            total = source[i, unsigned(at + j)]
            for k in range(S):
                total += f[i, unsigned(at + k)] * right[k, j] - left[i, k] * x[k, unsigned(at + j)]
            residual[0, i * S + j] = total
    for column in range(PADDED):
        total = 0.0
        for row in range(UNKNOWNS):
            total += residual[0, row] * inverse[row * PADDED + column]
        step[0, column] = total
    for i in range(S):
        for j in range(S):
            entry = unsigned(at + j)
            x[i, entry] += step[0, i * S + j]
            f[i, entry] += df[i, entry] * step[0, i * S + j]


@inner
def _six(rows: Floats, i: int, at: int) -> tuple[float, ...]:
    row = rows[i, at:]
    return row[0], row[1], row[2], row[3], row[4], row[5]


@kernel(inline="always", cache=False)  # so that the shape of `a` is a constant
def _gauss_jordan(a: Floats) -> None:
    """Invert in place, with row pivoting. LAPACK takes several times as long."""
    n = UNKNOWNS
    swapped, pivot_row = stack_array(1, UNKNOWNS), stack_array(1, PADDED)
    for k in range(n):
        best, largest = k, 0.0
        for i in range(k, n):
            if abs(a[unsigned(i), k]) > largest:
                best, largest = i, abs(a[unsigned(i), k])
        swapped[0, k], scale = best, 1 / a[unsigned(best), k]
        for j in range(PADDED):
            pivot_row[0, j] = a[unsigned(best), j] * scale
            a[unsigned(best), j] = a[k, j]
        for top in range(0, n, 4):
            factors = a[top, k], a[top + 1, k], a[top + 2, k], a[top + 3, k]
            for j in range(PADDED):
                for i in range(4):
                    a[unsigned(top + i), j] -= factors[i] * pivot_row[0, j]
            for i in range(4):
                a[unsigned(top + i), k] = -factors[i] * scale
        for j in range(PADDED):
            a[k, j] = pivot_row[0, j]
        a[k, k] = scale
    for k in range(n - 1, -1, -1):
        other = int(swapped[0, k])
        if other != k:
            for i in range(n):
                a[i, k], a[i, other] = a[i, other], a[i, k]
