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
    MU_ROW,
    R_ROWS,
    SIGNAL,
    Panel,
    correlation_sweep,
    factorise,
    integrals,
    response_sweep,
)
from spikescape.solvers.flow.radau import STAGES
from spikescape.solvers.jit import kernel
from spikescape.solvers.model import Floats

SWEEPS = 40  # on one factorisation
FACTORISATIONS = 2
COUNT = [0]

def solve_panel(
    state: Floats, panel: Panel, rate: float, m_scale: float, tolerance: float
) -> Floats | None:
    """Solve from the guess `state`, or return None. `rate` is the model's unit of 1/time."""
    weights = np.zeros_like(state)
    weights[C_ROWS], weights[R_ROWS, STAGES:] = 1.0, rate
    weights[C_ROWS, SIGNAL] = 1 / m_scale
    nudge = 1e-9 * (rate + panel.derivative[0, 1])
    for _ in range(FACTORISATIONS):
        try:
            sweep = _balanced_sweep(state, panel, nudge)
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


def _balanced_sweep(state: Floats, panel: Panel, nudge: float) -> Callable[[Floats], Floats]:
    """Linearise at `state`, which gains its rows of R, and return the map to iterate."""

    def swept(sweep: Callable[[Floats, Panel], None], x: Floats) -> Floats:
        x = x.copy()
        sweep(x, panel)
        return x

    def imbalance(x: Floats) -> Floats:
        row: Floats = integrals(x, panel)[2]
        return row

    def norm_error(x: Floats) -> Floats:
        return x[C_ROWS, -STAGES:].diagonal() - 1

    factorise(state, panel)
    response_sweep(state, panel)
    response_sweep(state, panel)

    nudged = np.repeat(state[None], STAGES, axis=0)
    nudged[:, MU_ROW, :STAGES] += nudge * np.eye(STAGES)
    for x in nudged:
        response_sweep(x, panel)
    balance = _Correction(imbalance, state, nudged)

    nudged -= state
    balance(state)
    nudged += state
    for x in nudged:
        correlation_sweep(x, panel)
    normalise = _Correction(norm_error, swept(correlation_sweep, state), nudged)

    def sweep(x: Floats) -> Floats:
        COUNT[0] += 1
        x = swept(response_sweep, x)
        balance(x)
        correlation_sweep(x, panel)
        normalise(x)
        return x

    return sweep


class _Correction:
    """Cancels s errors by moving a state along the s directions from `base` to `nudged`."""

    def __init__(self, error: Callable[[Floats], Floats], base: Floats, nudged: Floats) -> None:
        self._error = error
        self._directions = (nudged - base).reshape(STAGES, -1)
        self._amounts = np.linalg.inv(np.array([error(x) for x in nudged]) - error(base))

    def __call__(self, state: Floats) -> None:
        _subtract(state.ravel(), self._error(state) @ self._amounts, self._directions)


@kernel()
def _subtract(x: Floats, amounts: Floats, directions: Floats) -> None:
    """x −= amounts @ directions, without waking the threads of BLAS."""
    for k in range(len(x)):
        total = 0.0
        for i in range(STAGES):
            total += amounts[i] * directions[i, k]
        x[k] -= total
