"""The thresholds in x = 1/Δ₂ over a range of Δₚ, and the regions between them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spikescape.solvers.bayes import bayes_spinodals, bayes_thresholds, it_threshold
from spikescape.solvers.fixed_points import varying
from spikescape.solvers.model import Floats, Model
from spikescape.solvers.roots import lowest
from spikescape.solvers.spinodals import amp_thresholds, tricritical_point
from spikescape.solvers.thresholds import threshold_lines
from spikescape.solvers.trivialization import landscape_thresholds

Strip = tuple[Floats, Floats]  # the lower and the upper x at each Δₚ


@dataclass(frozen=True)
class PhaseDiagram:
    deltap: Floats
    lines: dict[str, Floats]
    regions: dict[str, list[Strip]]
    tricritical: tuple[float, float] | None  # (Δ₂, Δₚ)


def phase_diagram(p: int, others: Model, deltap: Floats) -> PhaseDiagram:
    """`others` holds the further channels. Points are added to `deltap` where lines end."""

    def tensors_at(deltap: Floats) -> Model:
        return varying(others, p, 1 / deltap)

    ends = [
        _ends(lambda at: it_threshold(tensors_at(at)) > 0, deltap),
        _ends(lambda at: amp_thresholds(tensors_at(at)).dynamical_spinodal > 0, deltap),
        _ends(lambda at: lowest(bayes_spinodals(tensors_at(at))[1]) > 0, deltap),
    ]
    if others.channels:  # with one tensor, this line ends where the dynamical spinodal does
        ends.append(_ends(lambda at: landscape_thresholds(tensors_at(at)).disconnected > 0, deltap))
    tricritical = tricritical_point(p, others)
    if tricritical and deltap[0] <= tricritical[1] <= deltap[-1]:
        ends.append([tricritical[1]])
    deltap = np.array(sorted(set(deltap.tolist()).union(*ends)))

    tensors = tensors_at(deltap)
    amp, bayes = amp_thresholds(tensors), bayes_thresholds(tensors)
    lines = {name: x[:, 0].copy() for name, x in threshold_lines(tensors, amp, bayes).items()}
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


def _ends(exists: Callable[[Floats], np.typing.NDArray[np.bool_]], deltap: Floats) -> list[float]:
    """A close pair of Δₚ around each place where a line ends."""
    cells = deltap[None, :]
    for last_round in (False, False, False, True):
        there = exists(cells.ravel()).reshape(cells.shape)
        changes = there[:, :-1] != there[:, 1:]
        low, high = cells[:, :-1][changes], cells[:, 1:][changes]
        if last_round or not low.size:
            break
        cells = np.linspace(low, high, 17, axis=-1)
    return [*low.tolist(), *high.tolist()]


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
