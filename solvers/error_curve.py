"""The error that each approach ends with, against x = 1/Δ₂ (Fig. 5)."""

import numpy as np

from spikescape.solvers.bayes import bayes_overlaps
from spikescape.solvers.fixed_points import ml_amp_overlaps, varying
from spikescape.solvers.landscape import is_isolated
from spikescape.solvers.model import Floats, Model


def errors(tensors: Model, x: Floats, m0: float) -> dict[str, Floats]:
    """Mean squared errors, with the algorithms started at m0 > 0."""
    models = varying(tensors, 2, x)
    reached, best = ml_amp_overlaps(models, m0)
    bayes_reached, bayes_best = bayes_overlaps(models, m0)
    informative = np.where(best > 0, best, np.nan)
    minimum = np.where(is_isolated(models, informative), informative, np.nan)
    columns = {
        "ml_amp": 2 * (1 - reached),
        "ml_amp_informed": 2 * (1 - best),
        "kac_rice": 2 * (1 - minimum),
        "bayes_amp": 1 - bayes_reached,
        "bayes": 1 - bayes_best,
    }
    return {name: column[:, 0] for name, column in columns.items()}


def with_jumps(x: Floats, thresholds: list[float]) -> Floats:
    """The grid, and a point just on each side of every threshold inside it."""
    beside = np.outer(thresholds, (1 - 1e-8, 1 + 1e-8)).ravel()
    return np.array(sorted({*x, *beside[(x[0] < beside) & (beside < x[-1])]}))
