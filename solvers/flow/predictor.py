"""A first guess at the next panel."""

import numpy as np

from spikescape.solvers.flow.equations import C_ROWS, MU_ROW, R_ROWS
from spikescape.solvers.flow.radau import DERIVATIVE, NODES, STAGES
from spikescape.solvers.model import Floats

_RATES, _MODES = np.linalg.eig(DERIVATIVE[1:, 1:])
_TO_MODES = np.linalg.inv(_MODES)


def straight_on(correlation: Floats, ratio: float) -> Floats:
    """The rows of C if the trajectory kept its velocity for `ratio` times the last step."""
    if len(correlation) == STAGES:
        return np.hstack([np.tile(correlation[-1], (STAGES, 1)), np.ones((STAGES, STAGES))])
    extrapolate = np.outer(ratio * NODES[1:], DERIVATIVE[-1])
    extrapolate[:, -1] += 1
    with_past = extrapolate @ correlation[-STAGES - 1 :]
    own = with_past[:, -STAGES - 1 :] @ extrapolate.T
    norm = np.sqrt(own.diagonal())
    rows: Floats = np.hstack([with_past, own / norm]) / norm[:, None]
    return rows


def shifted(surprise: Floats, ratio: float) -> Floats:
    """The last panel's departure from `straight_on`, moved on by one block."""
    oldest = surprise[:, : 2 * STAGES]
    return min(ratio, 1.0) ** 2 * np.hstack([oldest, surprise[:, STAGES:]])


def guess(rows: Floats, mu: Floats, h: float, edge: float) -> Floats:
    """A state with these rows of C, and the diagonal block of R that C = 1 would give.

    That block is the resolvent of a semicircle that ends at `edge`, taken at 𝒟 + μ.
    """
    state = np.zeros((2 * STAGES + 1, rows.shape[1]))
    state[C_ROWS], state[MU_ROW, :STAGES] = rows, mu
    z = _RATES / h + mu.mean()
    resolvent = 2 / (z + np.sqrt(z - edge) * np.sqrt(z + edge))
    state[R_ROWS, -STAGES:] = ((_MODES * resolvent) @ _TO_MODES).real
    return state
