"""The mean-field equations of the collocated flow, for the s rows that one panel adds.

    L = 𝒟 + diag(μ) − Σ,   Σ = Q″(C)∘R,      L R = I,      L C = Q′(C) Rᵀ,      diag(C) = 1

Block 0 holds no times but two fixed vectors: the signal, in column SIGNAL, and the start, in
column START. With m in the signal's column of both C and R, the last equation also covers
L m = Q′(m) and the term Q′(m) mᵀ. Σ has no block 0.

A panel's `state` stacks its rows of C, its rows of R, and a row that begins with its μ.
"""

from typing import NamedTuple

import numpy as np

from spikescape.solvers.flow.blocks import add_products, correct_block, invert_block
from spikescape.solvers.flow.radau import STAGES as S
from spikescape.solvers.jit import kernel
from spikescape.solvers.model import Floats

SIGNAL, START = 0, S - 1
C_ROWS, R_ROWS, MU_ROW = slice(0, S), slice(S, 2 * S), 2 * S


class Panel(NamedTuple):
    derivative: Floats  # 𝒟, over the node before the panel and then its own
    dq: Floats  # coefficients of Q′, highest first
    d2q: Floats
    correlation: Floats  # of the past
    response: Floats  # of the past; above the diagonal blocks stands its transpose
    response_inverses: Floats  # one for each block
    correlation_inverses: Floats


@kernel()
def factorise(state: Floats, panel: Panel) -> None:
    """Solve for the diagonal block of R, then invert each block's linearised equation."""
    r, n = state[S : 2 * S], state.shape[1] - S
    d2q, sigma = _memory(state, panel)
    block = np.empty((S, S))
    for _ in range(12):
        _copy_block(block, r, 0, n)
        inverse = panel.response_inverses[n // S]
        invert_block(inverse, _left(state, sigma, panel), d2q, n, block)
        if _correct_diagonal_response(state, sigma, d2q, panel) < 1e-7 * abs(r[0, n]):
            break
    left = _left(state, sigma, panel)
    for column in range(0, n + S, S):
        past, first = (panel.response, column) if column < n else (r, 0)
        _copy_block(block, past, first, column)
        if 0 < column < n:
            invert_block(panel.response_inverses[column // S], left, d2q, column, block)
        if len(panel.correlation_inverses):
            for i in range(S):
                for j in range(i):
                    block[i, j], block[j, i] = block[j, i], block[i, j]
            invert_block(panel.correlation_inverses[column // S], left, d2q, column, block)


@kernel()
def response_sweep(state: Floats, panel: Panel) -> None:
    """Improve R towards L R = I, block by block backwards in time."""
    r, n, past = state[S : 2 * S], state.shape[1] - S, panel.response
    d2q, sigma = _memory(state, panel)
    _correct_diagonal_response(state, sigma, d2q, panel)
    left = _left(state, sigma, panel)
    source = np.empty((S, S))
    for column in range(n - S, 0, -S):
        for i in range(S):
            for j in range(S):
                total = -panel.derivative[i, 0] * past[n - 1, np.uint64(column + j)]
                for k in range(np.uint64(column), np.uint64(column + S)):
                    total += sigma[i, k] * past[k, np.uint64(column + j)]
                source[i, j] = total
        add_products(source, sigma, past, column, column + S, n)
        correct_block(r, column, source, left, panel.response_inverses[column // S], sigma, d2q)


@kernel()
def correlation_sweep(state: Floats, panel: Panel) -> None:
    """Improve C towards L C = Q′(C) Rᵀ, block by block forwards in time. diag(C) is left free."""
    c, r, n = state[:S], state[S : 2 * S], state.shape[1] - S
    d2q, sigma = _memory(state, panel)
    dq = _polynomial(panel.dq, state)
    left = _left(state, sigma, panel)
    source = np.empty((S, S))
    for column in range(0, n + S, S):
        own = column == n
        their_c, their_r, first = (c, r, 0) if own else (panel.correlation, panel.response, column)
        for i in range(S):
            for j in range(S):
                source[i, j] = -panel.derivative[i, 0] * their_c[first + j, n - 1]
        add_products(source, sigma, their_c, first, np.int64(S), n)
        add_products(source, dq, their_r, first, np.int64(0), column + S)
        correct_block(c, column, source, left, panel.correlation_inverses[column // S], dq, d2q)
        for i in range(S):
            r[i, SIGNAL] = c[i, SIGNAL]


@kernel()
def integrals(state: Floats, panel: Panel) -> Floats:
    """Three rows: Σ_k Q′(C)R over the times; μ by its integral formula; and the imbalance.

    The imbalance is the residual of the diagonal of L C = Q′(C) Rᵀ.
    """
    n = state.shape[1] - S
    _, sigma = _memory(state, panel)
    dq = _polynomial(panel.dq, state)
    sums = np.empty((3, S))
    for i in range(S):
        noise = memory = radial_speed = 0.0
        for k in range(np.uint64(S), np.uint64(n + S)):
            noise += dq[i, k] * state[S + i, k]
            memory += sigma[i, k] * state[i, k]
        for k in range(S + 1):
            radial_speed += panel.derivative[i, k] * state[i, n - 1 + k]
        mu = state[i, SIGNAL] * dq[i, SIGNAL] + memory + noise
        sums[0, i], sums[1, i], sums[2, i] = noise, mu, mu - state[MU_ROW, i] - radial_speed
    return sums


@kernel(no_cpython_wrapper=True)
def _correct_diagonal_response(state: Floats, sigma: Floats, d2q: Floats, panel: Panel) -> float:
    r, n = state[S : 2 * S], state.shape[1] - S
    identity = np.empty((S, S))
    for i in range(S):
        for j in range(S):
            identity[i, j] = i == j
    left = _left(state, sigma, panel)
    return correct_block(r, n, identity, left, panel.response_inverses[n // S], sigma, d2q)


@kernel(no_cpython_wrapper=True)
def _left(state: Floats, sigma: Floats, panel: Panel) -> Floats:
    """The diagonal block of L."""
    n = state.shape[1] - S
    left = np.empty((S, S))
    for i in range(S):
        for j in range(S):
            left[i, j] = panel.derivative[i, j + 1] - sigma[i, n + j]
        left[i, i] += state[MU_ROW, i]
    return left


@kernel(no_cpython_wrapper=True)
def _memory(state: Floats, panel: Panel) -> tuple[Floats, Floats]:
    """Q″(C) and Σ."""
    d2q = _polynomial(panel.d2q, state)
    sigma = np.empty((S, state.shape[1]))
    for i in range(S):
        for k in range(state.shape[1]):
            sigma[i, k] = d2q[i, k] * state[S + i, k]
    return d2q, sigma


@kernel(no_cpython_wrapper=True)
def _polynomial(coefficients: Floats, state: Floats) -> Floats:
    """A polynomial of each entry of C."""
    values = np.empty((S, state.shape[1]))
    for i in range(S):
        for k in range(state.shape[1]):
            values[i, k] = coefficients[0]
        for power in range(1, len(coefficients)):
            coefficient = coefficients[power]
            for k in range(state.shape[1]):
                values[i, k] = values[i, k] * state[i, k] + coefficient
    return values


@kernel(no_cpython_wrapper=True, inline="always")
def _copy_block(block: Floats, matrix: Floats, row: int, column: int) -> None:
    for i in range(S):
        for j in range(S):
            block[i, j] = matrix[row + i, column + j]
