"""The mean-field equations of the collocated flow, for the s rows that one panel adds.

    L = 𝒟 + diag(μ) − Σ,   Σ = Q″(C)∘R,      L R = I,      L C = Q′(C) Rᵀ,      diag(C) = 1

Block 0 holds no times but two fixed vectors: the signal, in column SIGNAL, and the start, in
column START. With m in the signal's column of both C and R, the equation for C also covers
L m = Q′(m) and the term Q′(m) mᵀ. Σ has no block 0.

A panel's `state` stacks its rows of C, its rows of R, and a row that begins with its μ. Its
`slopes` stack Q′(C) and Q″(C).
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from spikescape.solvers.flow.blocks import add_products, correct_block, inner, invert_block
from spikescape.solvers.flow.radau import STAGES as S
from spikescape.solvers.jit import kernel
from spikescape.solvers.model import Floats

SIGNAL, START = 0, S - 1
C_ROWS, R_ROWS, MU_ROW = slice(0, S), slice(S, 2 * S), 2 * S


class Panel(NamedTuple):
    derivative: Floats  # 𝒟, over the node before the panel and then its own
    correlation: Floats  # of the past
    response: Floats  # of the past; above the diagonal blocks stands its transpose
    response_inverses: Floats  # one for each block
    correlation_inverses: Floats

    def response_only(self) -> "Panel":
        """The same, for `factorise` to skip the equations of C."""
        return Panel(*self[:-1], self.correlation_inverses[:0])


@kernel()
def slopes_at(state: Floats, coefficients: Floats) -> Floats:
    """Q′(C) and Q″(C) by Horner's rule, from the coefficients of Q′, highest first."""
    slopes = np.empty((2 * S, state.shape[1]))
    for i in range(S):
        c, dq, d2q = state[i], slopes[i], slopes[S + i]
        for k in range(len(c)):
            dq[k] = d2q[k] = 0.0
        for coefficient in coefficients:
            for k in range(len(c)):
                dq[k], d2q[k] = dq[k] * c[k] + coefficient, d2q[k] * c[k] + dq[k]
    return slopes


@kernel()
def factorise(state: Floats, slopes: Floats, panel: Panel, first_block: int) -> None:
    """Invert the linearised equations of the blocks from `first_block` on."""
    r, d2q, n = state[S : 2 * S], slopes[S:], state.shape[1] - S
    left = _left(state, d2q, panel.derivative)
    own, transposed = np.empty((S, S)), np.empty((S, S))
    for block in range(first_block, n // S + 1):
        column = block * S
        their_r, first = (r, 0) if column == n else (panel.response, column)
        for i in range(S):
            for j in range(S):
                own[i, j] = transposed[j, i] = their_r[first + i, column + j]
        for inverses, right in (
            (panel.response_inverses, own),
            (panel.correlation_inverses, transposed),
        ):
            if block < len(inverses):
                invert_block(inverses[block], left, d2q, column, right)


@kernel()
def response_sweep(state: Floats, slopes: Floats, panel: Panel, first_block: int) -> None:
    """Improve R towards L R = I, block by block backwards in time as far as `first_block`."""
    r, d2q, n, past = state[S : 2 * S], slopes[S:], state.shape[1] - S, panel.response
    sigma = _entrywise_product(d2q, r)
    left = _left(state, d2q, panel.derivative)
    source = np.empty((S, S))
    for block in range(n // S, first_block - 1, -1):
        column = block * S
        if column == n:
            for i in range(S):
                for j in range(S):
                    source[i, j] = i == j
        else:
            for i in range(S):
                for j in range(S):
                    total = -panel.derivative[i, 0] * past[n - 1, unsigned(column + j)]
                    for k in range(S):
                        at = unsigned(column + k)
                        total += sigma[i, at] * past[at, unsigned(column + j)]
                    source[i, j] = total
            add_products(source, sigma, past, column, column + S, n)
        correct_block(r, column, source, left, panel.response_inverses[block], sigma, d2q)
        if column == n:
            left = _left(state, d2q, panel.derivative)


@kernel()
def correlation_sweep(state: Floats, slopes: Floats, panel: Panel) -> None:
    """Improve C towards L C = Q′(C) Rᵀ, block by block forwards in time. diag(C) is left free.

    Q′(C) in `slopes` follows C to first order.
    """
    c, r, dq, d2q, n = state[:S], state[S : 2 * S], slopes[:S], slopes[S:], state.shape[1] - S
    sigma = _entrywise_product(d2q, r)
    left = _left(state, d2q, panel.derivative)
    source = np.empty((S, S))
    for column in range(0, n + S, S):
        own = column == n
        their_c, their_r, first = (c, r, 0) if own else (panel.correlation, panel.response, column)
        for i in range(S):
            for j in range(S):
                source[i, j] = -panel.derivative[i, 0] * their_c[first + j, n - 1]
        for rows, theirs, start, stop in ((sigma, their_c, S, n), (dq, their_r, 0, column + S)):
            add_products(source, rows, theirs, first, start, stop)
        correct_block(c, column, source, left, panel.correlation_inverses[column // S], dq, d2q)
        for i in range(S):
            r[i, SIGNAL] = c[i, SIGNAL]


@kernel()
def integrals(state: Floats, slopes: Floats, derivative: Floats) -> Floats:
    """Three rows: Σ_k Q′(C)R over the times; μ by its integral formula; and the imbalance.

    The imbalance is the residual of the diagonal of L C = Q′(C) Rᵀ.
    """
    n = state.shape[1] - S
    sums = np.empty((3, S))
    for i in range(S):
        c, r, dq, d2q = state[i], state[S + i], slopes[i], slopes[S + i]
        noise = memory = radial_speed = 0.0
        for k in range(unsigned(S), unsigned(n + S)):
            noise += dq[k] * r[k]
            memory += d2q[k] * r[k] * c[k]
        for k in range(S + 1):
            radial_speed += derivative[i, k] * c[n - 1 + k]
        mu = c[SIGNAL] * dq[SIGNAL] + memory + noise
        sums[0, i], sums[1, i], sums[2, i] = noise, mu, mu - state[MU_ROW, i] - radial_speed
    return sums


@inner
def _left(state: Floats, d2q: Floats, derivative: Floats) -> Floats:
    """The diagonal block of L."""
    n = state.shape[1] - S
    left = np.empty((S, S))
    for i in range(S):
        for j in range(S):
            at = unsigned(n + j)
            left[i, j] = derivative[i, j + 1] - d2q[i, at] * state[S + i, at]
        left[i, i] += state[MU_ROW, i]
    return left


@inner
def _entrywise_product(a: Floats, b: Floats) -> Floats:
    """a * b, which numba takes a second longer to compile."""
    product = np.empty(a.shape)
    for i in range(len(a)):
        for k in range(a.shape[1]):
            product[i, k] = a[i, k] * b[i, k]
    return product
