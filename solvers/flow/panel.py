"""The nonlinear solve of one panel.

A sweep of R and then of C would diverge: a change in μ moves R, and through R moves C, with a gain
that grows with the step. So the s directions of μ are solved for exactly, by their tangents, after
each half of the sweep. The gains that remain are of order one, and Anderson mixing removes them.
"""

from collections.abc import Callable

import numpy as np

from spikescape.solvers.flow.anderson import fixed_point
from spikescape.solvers.flow.equations import (
    C_ROWS,
    D2Q,
    MU_ROW,
    R_ROWS,
    SIGMA,
    SIGNAL,
    Panel,
    correlation_sweep,
    factorise,
    integrals,
    recall,
    response_sweep,
    terms_at,
)
from spikescape.solvers.flow.radau import STAGES
from spikescape.solvers.jit import kernel
from spikescape.solvers.model import Floats
from spikescape.solvers.threads import for_each

SWEEPS = 40  # on one factorisation
FACTORISATIONS = 2
WORTH_THREADS = 1000  # columns; with fewer, waking a thread takes what it would save


def solve_response(state: Floats, terms: Floats, panel: Panel) -> None:
    """Solve L R = I for the state's C and μ, and leave the panel factorised there."""
    own, diagonal = state.shape[1] // STAGES - 1, state[R_ROWS, -STAGES:]
    response_only = panel.response_only()
    for _ in range(10):  # Newton's method on the diagonal block, which is quadratic
        before = diagonal.copy()
        factorise(state, terms, response_only, own, 1)
        response_sweep(state, terms, panel, own)
        if np.abs(diagonal - before).max() < 1e-5 * abs(before[0, 0]):
            break
    parts = _parts(state)
    for_each(parts, lambda part: factorise(state, terms, panel, part, parts))
    for _ in range(2):  # the second sweep removes what the first left of rounding
        response_sweep(state, terms, panel, 1)


def solve_panel(
    state: Floats, panel: Panel, dq: Floats, rate: float, m_scale: float, tolerance: float
) -> Floats | None:
    """Solve from the guess `state`, or return None.

    `dq` holds the coefficients of Q′, and `rate` is the model's unit of 1/time.
    """
    weights = np.zeros_like(state)
    weights[C_ROWS], weights[R_ROWS, STAGES:] = 1.0, rate
    weights[C_ROWS, SIGNAL] = 1 / m_scale
    nudge = 1e-9 * (rate + panel.derivative[0, 1])
    for _ in range(FACTORISATIONS):
        try:
            sweep = _balanced_sweep(state, panel, dq, nudge)
        except np.linalg.LinAlgError:
            return None
        state, change = fixed_point(sweep, state, weights, tolerance, SWEEPS)
        if change <= tolerance:
            # An antisymmetric rounding error would grow from each panel to the next.
            own = state[C_ROWS, -STAGES:]
            own[:] = (own + own.T) / 2
            return state
        if not change < 1:
            break
    return None


def _balanced_sweep(
    state: Floats, panel: Panel, dq: Floats, nudge: float
) -> Callable[[Floats], Floats]:
    """Linearise at `state`, which gains its rows of R, and return the map to iterate."""

    def imbalance(x: Floats, terms: Floats) -> Floats:
        row: Floats = integrals(x, terms, panel.derivative)[2]
        return row

    def norm_error(x: Floats) -> Floats:
        return x[C_ROWS, -STAGES:].diagonal() - 1

    def improve_correlation(x: Floats, terms: Floats, strips: int) -> None:
        np.multiply(terms[D2Q], x[R_ROWS], out=terms[SIGMA])
        for_each(strips, lambda strip: recall(x, terms, panel, strip, strips))
        correlation_sweep(x, terms, panel)

    terms, parts = terms_at(state, dq), _parts(state)
    solve_response(state, terms, panel)

    # The state itself, then the state with μ nudged at each node in turn.
    trials = np.repeat(state[None], STAGES + 1, axis=0)
    trials[1:, MU_ROW, :STAGES] += nudge * np.eye(STAGES)
    for_each(STAGES, lambda i: response_sweep(trials[i + 1], terms.copy(), panel, 1), parts > 1)
    balance = _canceller(trials, [imbalance(trial, terms) for trial in trials])

    balance(state, imbalance(state, terms))
    trials += state - trials[0]
    for_each(len(trials), lambda i: improve_correlation(trials[i], terms.copy(), 1), parts > 1)
    normalise = _canceller(trials, [norm_error(trial) for trial in trials])

    def sweep(x: Floats) -> Floats:
        x, terms = x.copy(), terms_at(x, dq)
        response_sweep(x, terms, panel, 1)
        balance(x, imbalance(x, terms))
        improve_correlation(x, terms, parts)
        normalise(x, norm_error(x))
        return x

    return sweep


def _parts(state: Floats) -> int:
    """How many pieces to share out. By size alone, so any number of threads rounds alike."""
    return max(2 * (state.shape[1] // WORTH_THREADS), 1)


def _canceller(trials: Floats, errors: list[Floats]) -> Callable[[Floats, Floats], None]:
    """A function that cancels a state's s errors, along the directions from the first trial."""
    directions = (trials[1:] - trials[0]).reshape(STAGES, -1)
    amounts = np.linalg.inv(np.array(errors[1:]) - errors[0])
    return lambda state, error: _subtract(state.ravel(), error.dot(amounts), directions)


@kernel()
def _subtract(x: Floats, amounts: Floats, directions: Floats) -> None:
    """x −= amounts @ directions, without waking the threads of BLAS."""
    for k in range(len(x)):
        total = 0.0
        for i in range(STAGES):
            total += amounts[i] * directions[i, k]
        x[k] -= total
