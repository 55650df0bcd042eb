"""The thresholds in x = 1/Δ₂ over a range of Δₚ, and the regions between them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spikescape.solvers.bayes import bayes_line_ends, bayes_thresholds
from spikescape.solvers.fixed_points import varying
from spikescape.solvers.model import Floats, Model
from spikescape.solvers.spinodals import amp_line_ends, amp_thresholds, tricritical_point
from spikescape.solvers.thresholds import algorithm_lines
from spikescape.solvers.trivialization import landscape_thresholds

Strip = tuple[Floats, Floats]  # the lower and the upper x at each Δₚ


class PhaseDiagram(NamedTuple):
    deltap: Floats
    lines: dict[str, Floats]
    regions: dict[str, list[Strip]]
    tricritical: tuple[float, float] | None  # (Δ₂, Δₚ)


def phase_diagram(
    p: int, others: Model, deltap: Floats, report: Callable[[float], None]
) -> PhaseDiagram:
    """`others` holds the further channels. Points are added to `deltap` where lines end."""
    with np.errstate(all="ignore"):  # high powers of a small m overflow
        strengths = [*amp_line_ends(p, others), *bayes_line_ends(p, others)]
    ends = [side / y for y in strengths if y > 0 for side in (1 - 1e-6, 1 + 1e-6)]
    tricritical = tricritical_point(p, others)
    ends += [tricritical[1]] if tricritical else []
    deltap = np.array(sorted({*deltap, *(end for end in ends if deltap[0] < end < deltap[-1])}))

    tensors = varying(others, p, 1 / deltap)
    amp, bayes = amp_thresholds(tensors), bayes_thresholds(tensors)
    lines = {name: x[:, 0].copy() for name, x in algorithm_lines(tensors, amp, bayes).items()}
    lines |= _landscape_lines(p, others, deltap, report)
    if tricritical:  # a triple root, which rounding may split or lose
        delta2, there = tricritical[0], deltap == tricritical[1]
        for name in ("dynamical_spinodal", "hybrid") if p > 4 else ("dynamical_spinodal",):
            lines[name][there & np.isnan(lines[name])] = 1 / delta2

    is_hard = (bayes.hard_to > bayes.hard_from).any(axis=-1)
    lines["hard_edge"] = np.where(is_hard, lines["bayes_amp"], np.nan)

    zero = np.zeros_like(deltap)
    possible = np.fmax(lines["bayes_it"], 0)
    hard, easy = _strips(bayes.hard_from, bayes.hard_to, possible)
    hybrid, amp_easy = _strips(amp.hybrid_from, amp.hybrid_to, lines["ml_amp"])
    amp_possible = amp.informative[:, 0]
    regions = {
        "impossible": [(zero, possible)],
        "hard": hard,
        "easy": easy,
        "hybrid": hybrid,
        "ml_amp_impossible": [(zero, amp_possible)],
        "ml_amp_hard": [(amp_possible, lines["ml_amp"])],
        "ml_amp_easy": amp_easy,
    }
    return PhaseDiagram(deltap, lines, regions, tricritical)


def _landscape_lines(
    p: int, others: Model, deltap: Floats, report: Callable[[float], None]
) -> dict[str, Floats]:
    """A batch at a time, which bounds the memory."""
    batches = []
    for start in range(0, len(deltap), 100):
        report(start / len(deltap))
        tensors = varying(others, p, 1 / deltap[start : start + 100])
        batches.append(landscape_thresholds(tensors)._asdict())
    return {name: np.concatenate([batch[name][:, 0] for batch in batches]) for name in batches[0]}


def _strips(starts: Floats, stops: Floats, floor: Floats) -> tuple[list[Strip], list[Strip]]:
    """Intervals, a column each, as strips that do not overlap; and the rest above `floor`."""
    inside, outside = [], []
    for start, stop in zip(starts.T, stops.T, strict=True):
        low = np.where(stop > floor, np.fmax(start, floor), floor)
        high = np.fmax(stop, low)
        if np.any(high > low):
            outside.append((floor, low))
            inside.append((low, high))
        floor = high
    return inside, [*outside, (floor, np.full_like(floor, np.inf))]
