"""The exponential growth of a tiny overlap, in steps of many e-folds.

Write m = e^(λt) u. The equation for u is that for m with μ + λ in place of μ, and with the response
R̃(t, s) = e^(−λ(t−s)) R(t, s), which in turn solves the equation for R with μ + λ. If λ is the
late growth rate then u is as smooth as C. While m is too small to act on C, u and R̃ follow from
C and μ by one backward sweep for each panel.
"""

import numpy as np

from spikescape.solvers.flow.equations import (
    C_ROWS,
    MU_ROW,
    R_ROWS,
    SIGNAL,
    Panel,
    factorise,
    response_sweep,
)
from spikescape.solvers.flow.history import History, Square
from spikescape.solvers.flow.predictor import guess
from spikescape.solvers.flow.radau import STAGES
from spikescape.solvers.model import Floats, Model

# Past this size m comes from the main equations. Their memory of m is right only over panels that
# resolve it, so steps must do so from tol times this size on.
HANDOVER = 1e-4


def late_growth_rate(model: Model) -> float:
    """The limit of d ln m / dt for a small m; 0 where it grows slower than an exponential."""
    signal, noise = model.d2q(0.0), model.d2q(1.0)
    return float((signal - noise**0.5) ** 2 / signal) if signal**2 > noise else 0.0


def tilted_panel(
    history: History, response: Square, state: Floats, panel: Panel, t: Floats
) -> tuple[Floats, Floats]:
    """The panel's m and its rows of R̃. `t` holds the time of every column of `state`."""
    model, n = history.model, history.size
    rate, h = late_growth_rate(model), t[-1] - t[n - 1]
    mu = state[MU_ROW, :STAGES] + rate
    tilted = guess(state[C_ROWS], mu, h, edge=2 * model.d2q(1.0) ** 0.5)
    response.reserve()
    panel = panel._replace(
        response=response.storage, correlation_inverses=panel.correlation_inverses[:0]
    )
    factorise(tilted, panel)
    response_sweep(tilted, panel)
    response_sweep(tilted, panel)

    decay = np.exp(-rate * t)
    u = history.correlation.matrix[SIGNAL] * decay[:n]
    sigma = model.d2q(state[C_ROWS]) * tilted[R_ROWS]
    slope = model.d2q(0.0)
    # The main solve's m is accurate wherever the higher powers in Q′(m) matter at all.
    higher_powers = model.with_strength(2, 0.0).dq(state[C_ROWS, SIGNAL]) * decay[n:]
    left = panel.derivative[:, 1:] + np.diag(mu - slope) - sigma[:, n:]
    source = sigma[:, STAGES:n] @ u[STAGES:] - panel.derivative[:, 0] * u[-1] + higher_powers
    return np.linalg.solve(left, source) / decay[n:], tilted[R_ROWS]
