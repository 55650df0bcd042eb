"""The curves at N → ∞ that are drawn over a run."""

import numpy as np

from spikescape.solvers.finite.gradient_flow import time_scale
from spikescape.solvers.model import Floats, Model
from spikescape.solvers.state_evolution import StateEvolution, mean_squared_error

# In the model's time scales. No N that fits in memory follows the theory for longer, and by then
# the theory would cost more than the run.
FLOW_HORIZON = 400


def amp(model: Model, m0: float, q0: float, temperature: float, steps: int) -> dict[str, Floats]:
    evolution = StateEvolution(model, temperature)
    m, q = evolution.trajectory(evolution.start(m0, q0), steps)
    return {"m": m, "mse": mean_squared_error(m, q)}


def flow(model: Model, m0: float, times: Floats) -> dict[str, Floats]:
    """NaN beyond the horizon, and wherever the theory could not be solved."""
    from spikescape.solvers.flow import Flow, FlowFailure, integrate  # AMP does without

    try:
        known: Flow | None = integrate(model, m0, min(times[-1], FLOW_HORIZON * time_scale(model)))
    except FlowFailure as failure:
        known = failure.flow
    if known is None:
        return {}
    sample = known.sample(times[times <= known.t_final])
    curves = {"m": sample.m, "mse": 2 * (1 - sample.m), "loss": sample.energy}
    unknown = np.full(len(times) - len(sample.t), np.nan)
    return {name: np.concatenate([curve, unknown]) for name, curve in curves.items()}
