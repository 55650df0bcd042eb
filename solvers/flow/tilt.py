"""The exponential growth of a tiny overlap, in steps of many e-folds.

Write m = e^(λt) u. The equation for u is that for m with μ + λ in place of μ, and with the response
R̃(t, s) = e^(−λ(t−s)) R(t, s), which in turn solves the equation for R with μ + λ. If λ is the
late growth rate then u is as smooth as C. While m is too small to act on C, u and R̃ follow from
C and μ by one backward sweep for each panel.
"""

import numpy as np

from spikescape.solvers.convergence import growth_rate
from spikescape.solvers.flow.equations import C_ROWS, D2Q, MU_ROW, R_ROWS, SIGNAL, Panel
from spikescape.solvers.flow.history import Square
from spikescape.solvers.flow.panel import solve_response
from spikescape.solvers.flow.predictor import guess
from spikescape.solvers.flow.radau import STAGES
from spikescape.solvers.model import Floats, Model

# Past this size m comes from the main equations. Their memory of m is right only over panels that
# resolve it, so steps must do so from tol times this size on.
HANDOVER = 1e-4


def late_growth_rate(model: Model) -> float:
    """The limit of d ln m / dt for a small m; 0 where it grows slower than an exponential."""
    rate = growth_rate(model.with_strength(2, 0.0), np.array(model.strength(2)))
    return float(np.fmax(rate, 0.0))


def tilted_panel(
    model: Model, response: Square, state: Floats, terms: Floats, panel: Panel, t: Floats
) -> tuple[Floats, Floats]:
    """The solved panel's m and its rows of R̃, given R̃ so far and the time of every column."""
    rate, n = late_growth_rate(model), response.size
    mu = state[MU_ROW, :STAGES] + rate
    tilted = guess(state[C_ROWS], mu, t[-1] - t[n - 1], edge=2 * model.d2q(1.0) ** 0.5)
    response.reserve()
    solve_response(tilted, terms, panel._replace(response=response.storage).response_only())

    decay = np.exp(-rate * t)
    u = panel.correlation[SIGNAL, :n] * decay[:n]
    sigma = terms[D2Q] * tilted[R_ROWS]
    # The main solve's m is accurate wherever the higher powers in Q′(m) matter at all.
    higher_powers = model.with_strength(2, 0.0).dq(state[C_ROWS, SIGNAL]) * decay[n:]
    left = panel.derivative[:, 1:] + np.diag(mu - model.d2q(0.0)) - sigma[:, n:]
    source = sigma[:, STAGES:n] @ u[STAGES:] - panel.derivative[:, 0] * u[-1] + higher_powers
    return np.linalg.solve(left, source) / decay[n:], tilted[R_ROWS]
