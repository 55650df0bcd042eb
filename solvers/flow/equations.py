"""The mean-field equations of the collocated flow, for the s rows that one panel adds.

    L = 𝒟 + diag(μ) − Σ,   Σ = Q″(C)∘R,      L R = I,      L C = Q′(C) Rᵀ,      diag(C) = 1

Block 0 holds no times but two fixed vectors: the signal, in column SIGNAL, and the start, in
column START. With m in the signal's column of both C and R, the equation for C also covers
L m = Q′(m) and the term Q′(m) mᵀ. Σ has no block 0.

A panel's `state` stacks its rows of C, its rows of R, and a row that begins with its μ. Its
`terms` are Q′(C), Q″(C), Σ and the source: what a sweep has gathered for the blocks ahead of it.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from spikescape.solvers.flow.blocks import add_products, correct_block, inner, invert_block, spread
from spikescape.solvers.flow.radau import STAGES as S
from spikescape.solvers.jit import kernel, stack_array
from spikescape.solvers.model import Floats

SIGNAL, START = 0, S - 1
C_ROWS, R_ROWS, MU_ROW = slice(0, S), slice(S, 2 * S), 2 * S
DQ, D2Q, SIGMA, SOURCE = range(4)


class Panel(NamedTuple):
    derivative: Floats  # 𝒟, over the node before the panel and then its own
    correlation: Floats  # of the past
    response: Floats  # of the past; above the diagonal blocks stands its transpose
    response_inverses: Floats  # one for each block
    correlation_inverses: Floats

    def response_only(self) -> "Panel":
        """The same, for `factorise` to skip the equations of C."""
        return Panel(*self[:-1], self.correlation_inverses[:0])


def terms_at(state: Floats, coefficients: Floats) -> Floats:
    """From the coefficients of Q′, highest first. Σ and the source are left to the sweeps."""
    terms = np.empty((4, S, state.shape[1]))
    _horner(state, coefficients, terms)
    return terms


@kernel()
def factorise(state: Floats, terms: Floats, panel: Panel, first_block: int, stride: int) -> None:
    """Invert the linearised equations of every `stride`-th block from `first_block` on."""
    left, right = stack_array(S, S), stack_array(S, S)
    _fill_left(left, state, terms, panel.derivative)
    for block in range(first_block, state.shape[1] // S, stride):
        for inverses, transpose in (
            (panel.response_inverses, False),
            (panel.correlation_inverses, True),
        ):
            if block < len(inverses):
                _fill_right(right, state, panel.response, block * S, transpose)
                invert_block(inverses[block], left, terms[D2Q], block * S, right)


@kernel()
def response_sweep(state: Floats, terms: Floats, panel: Panel, first_block: int) -> None:
    """Improve R towards L R = I, block by block backwards in time as far as `first_block`."""
    r, d2q, sigma, source = state[S : 2 * S], terms[D2Q], terms[SIGMA], terms[SOURCE]
    start, n, past = first_block * S, state.shape[1] - S, panel.response
    left, right = stack_array(S, S), stack_array(S, S)
    _fill_left(left, state, terms, panel.derivative)
    for i in range(S):
        for k in range(unsigned(start), unsigned(n)):
            sigma[i, k] = d2q[i, k] * r[i, k]
            source[i, k] = -panel.derivative[i, 0] * past[unsigned(n - 1), k]
        for j in range(S):
            source[i, n + j] = i == j
            sigma[i, n + j] = right[i, j] = 0.0  # this block of Σ is part of `left`
    correct_block(r, n, source, left, right, panel.response_inverses[n // S], sigma, d2q)
    _fill_left(left, state, terms, panel.derivative)
    for at in range(n - S, start - S, -S):
        _fill_right(right, state, past, at, False)
        correct_block(r, at, source, left, right, panel.response_inverses[at // S], sigma, d2q)
        spread(source, sigma, at, past, start, at)


@kernel()
def recall(state: Floats, terms: Floats, panel: Panel, strip: int, strips: int) -> None:
    """Start the source of `correlation_sweep` with −L C over the past, in one strip of columns.

    Σ in `terms` must be up to date.
    """
    source, n = terms[SOURCE], state.shape[1] - S
    start, stop, past = n * strip // strips, n * (strip + 1) // strips, panel.correlation
    for i in range(S):
        for k in range(unsigned(start), unsigned(stop)):
            source[i, k] = -panel.derivative[i, 0] * past[unsigned(n - 1), k]
    for at in range(S, n, S):
        spread(source, terms[SIGMA], at, past, start, stop)


@kernel()
def correlation_sweep(state: Floats, terms: Floats, panel: Panel) -> None:
    """Improve C towards L C = Q′(C) Rᵀ, block by block forwards in time. diag(C) is left free.

    Q′(C) in `terms` follows C to first order.
    """
    c, r, dq, d2q, source = state[:S], state[S : 2 * S], terms[DQ], terms[D2Q], terms[SOURCE]
    n, left, right = state.shape[1] - S, stack_array(S, S), stack_array(S, S)
    _fill_left(left, state, terms, panel.derivative)
    for at in range(0, n + S, S):
        if at == n:
            for i in range(S):
                r[i, SIGNAL] = c[i, SIGNAL]
                for j in range(S):
                    source[i, n + j] = -panel.derivative[i, 0] * c[j, n - 1]
            for rows, others, start in ((terms[SIGMA], c, S), (dq, r, 0)):
                add_products(source, n, rows, others, start)
        _fill_right(right, state, panel.response, at, True)
        correct_block(c, at, source, left, right, panel.correlation_inverses[at // S], dq, d2q)
        if at < n:
            spread(source, dq, at, panel.response, at + S, n)


def integrals(state: Floats, terms: Floats, derivative: Floats) -> Floats:
    """Three rows: Σ_k Q′(C)R over the times; μ by its integral formula; and the imbalance.

    The imbalance is the residual of the diagonal of L C = Q′(C) Rᵀ.
    """
    sums = np.empty((3, S))
    _fill_integrals(sums, state, terms, derivative)
    return sums


@kernel()
def _fill_integrals(sums: Floats, state: Floats, terms: Floats, derivative: Floats) -> None:
    n = state.shape[1] - S
    for i in range(S):
        c, r, dq, d2q = state[i], state[S + i], terms[DQ, i], terms[D2Q, i]
        noise = memory = radial_speed = 0.0
        for k in range(unsigned(S), unsigned(n + S)):
            noise += dq[k] * r[k]
            memory += d2q[k] * r[k] * c[k]
        for k in range(S + 1):
            radial_speed += derivative[i, k] * c[n - 1 + k]
        mu = c[SIGNAL] * dq[SIGNAL] + memory + noise
        sums[0, i], sums[1, i], sums[2, i] = noise, mu, mu - state[MU_ROW, i] - radial_speed


@kernel()
def _horner(state: Floats, coefficients: Floats, terms: Floats) -> None:
    for i in range(S):
        c, dq, d2q = state[i], terms[DQ, i], terms[D2Q, i]
        for k in range(len(c)):
            dq[k] = d2q[k] = 0.0
        for coefficient in coefficients:
            for k in range(len(c)):
                dq[k], d2q[k] = dq[k] * c[k] + coefficient, d2q[k] * c[k] + dq[k]


@inner
def _fill_left(left: Floats, state: Floats, terms: Floats, derivative: Floats) -> None:
    """The diagonal block of L."""
    n = state.shape[1] - S
    for i in range(S):
        for j in range(S):
            at = unsigned(n + j)
            left[i, j] = derivative[i, j + 1] - terms[D2Q, i, at] * state[S + i, at]
        left[i, i] += state[MU_ROW, i]


@inner
def _fill_right(right: Floats, state: Floats, past: Floats, at: int, transpose: bool) -> None:
    """The diagonal block of R at column `at`, which may be the panel's own."""
    rows, first = (state, S) if at + S == state.shape[1] else (past, at)
    for i in range(S):
        for j in range(S):
            row, column = (j, i) if transpose else (i, j)
            right[i, j] = rows[unsigned(first + row), unsigned(at + column)]
