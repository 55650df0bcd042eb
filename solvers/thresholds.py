"""Every threshold in x = 1/Δ₂ of a model, and the phase that it is in."""

from typing import Literal, NamedTuple

import numpy as np

from spikescape.solvers.bayes import BayesThresholds, bayes_overlaps, bayes_thresholds
from spikescape.solvers.fixed_points import JUST_ABOVE_ZERO, fixing_strength, ml_amp_overlaps
from spikescape.solvers.landscape import Regime, survey
from spikescape.solvers.model import Floats, Model
from spikescape.solvers.roots import present
from spikescape.solvers.spinodals import AmpThresholds, amp_thresholds, gradient_flow_threshold
from spikescape.solvers.trivialization import landscape_thresholds

Difficulty = Literal["impossible", "hard", "hybrid", "easy"]


class Phase(NamedTuple):
    bayes: Difficulty
    ml_amp: Difficulty
    gradient_flow_escapes: bool
    regime: Regime
    stray_band: bool  # trivial, yet a band of minima is left around the one at m < 0


def algorithm_lines(
    tensors: Model, amp: AmpThresholds, bayes: BayesThresholds
) -> dict[str, Floats]:
    """Each algorithm's thresholds by name, with a row per model."""
    return {
        "gradient_flow": gradient_flow_threshold(tensors),
        "ml_amp": amp.ml_amp,
        "dynamical_spinodal": amp.dynamical_spinodal,
        "hybrid": amp.hybrid,
        "bayes_it": bayes.bayes_it,
        "bayes_amp": bayes.bayes_amp,
        "bayes_spinodal": bayes.bayes_spinodal,
        "bayes_jump": bayes.bayes_jump,
    }


def thresholds(model: Model) -> dict[str, float | None]:
    """The model's own x plays no part. None: there is no such threshold at x > 0."""
    tensors = model.with_strength(2, 0)
    if not tensors.channels:
        # The spiked matrix has one continuous transition, at x = 1, and no band to disconnect.
        continuous = "trivial trivial_at_zero last_band gradient_flow ml_amp bayes_it bayes_amp"
        jumps = "disconnected dynamical_spinodal hybrid bayes_spinodal bayes_jump"
        return dict.fromkeys(continuous.split(), 1.0) | dict.fromkeys(jumps.split())
    algorithms = algorithm_lines(tensors, amp_thresholds(tensors), bayes_thresholds(tensors))
    lines = landscape_thresholds(tensors)._asdict() | algorithms
    return {name: present(x) for name, x in lines.items()}


def fixed_point_branches(tensors: Model) -> tuple[Floats, Floats, Floats]:
    """Overlaps m, and the x at which each is a stable, or else an unstable, fixed point."""
    m = np.sin(np.linspace(0, np.pi / 2, 800, endpoint=False))
    x = fixing_strength(tensors, m)
    stable = np.gradient(x) > 0
    return m, np.where(stable & (x >= 0), x, np.nan), np.where(~stable & (x >= 0), x, np.nan)


def phase(model: Model) -> Phase:
    landscape = survey(model)
    bayes = _difficulty(*bayes_overlaps(model))
    return Phase(
        bayes="hard" if bayes == "hybrid" else bayes,
        ml_amp=_difficulty(*ml_amp_overlaps(model, JUST_ABOVE_ZERO)),
        gradient_flow_escapes=model.d2q(0.0) ** 2 > model.d2q(1.0),
        regime=landscape.regime,
        stray_band=landscape.regime == "trivial" and landscape.bands.size > 0,
    )


def _difficulty(reached: Floats, best: Floats) -> Difficulty:
    if best == 0:
        return "impossible"
    return "easy" if reached >= best else "hybrid" if reached else "hard"
