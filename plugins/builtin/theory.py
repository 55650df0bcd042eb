"""What the large-N solvers share: the look of each threshold, and ranges of a parameter."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from spikescape.plugins import Axis, ParameterError, Params, Real, Rule
from spikescape.plugins.model import INV_DELTA2, check_channels, strengths
from spikescape.plugins.plots import Colour, Style

MATRIX_AXIS = Axis("1/Δ₂", parameter="inv_delta2")

THRESHOLDS: dict[str, tuple[str, Style, Colour]] = {
    "trivial": ("trivialization", "dashed", "purple"),
    "trivial_at_zero": ("trivialization at m = 0", "solid", "purple"),
    "last_band": ("last band of minima", "dotted", "purple"),
    "disconnected": ("disconnection", "dashed", "brown"),
    "gradient_flow": ("gradient flow", "dotted", "blue"),
    "ml_amp": ("ML-AMP", "solid", "cyan"),
    "dynamical_spinodal": ("dynamical spinodal", "solid", "orange"),
    "hybrid": ("hybrid spinodal", "solid", "red"),
    "bayes_it": ("information threshold", "dashed", "grey"),
    "bayes_jump": ("first-order transition", "solid", "grey"),
    "bayes_amp": ("Bayes-optimal AMP", "dotted", "grey"),
}


def threshold_rules(values: Mapping[str, float | None], names: Iterable[str]) -> list[Rule]:
    """Vertical lines at those of these thresholds that exist."""
    rules = []
    for name in names:
        if (at := values[name]) is not None:
            label, style, colour = THRESHOLDS[name]
            label += " threshold" * (name in ("gradient_flow", "ml_amp"))
            rules.append(Rule("x", at, label, "dashed" if style == "solid" else style, colour))
    return rules


def threshold_summary(values: Mapping[str, float | None], names: Iterable[str]) -> Params:
    return {f"inv_delta2_{name}": values[name] for name in names}


def matrix_bound(name: str, help: str) -> Real:
    """An optional value of 1/Δ2, such as the end of a range."""
    return replace(INV_DELTA2, name=name, default=None, help=help)


def check_range(params: Params, name: str) -> None:
    low, high = params[f"{name}_min"], params[f"{name}_max"]
    if low is not None and high is not None and low >= high:
        raise ParameterError(f"{name}_max", f"takes a number above {name}_min, which is {low:g}")


def check_matrix_range(params: Params) -> None:
    check_channels(params)
    check_range(params, "inv_delta2")
    if params["inv_delta2_max"] == 0:
        raise ParameterError("inv_delta2_max", "takes a number above 0")
    if params["inv_delta2_min"] == 0 and not any(strengths(params).values()):
        raise ParameterError("inv_delta2_min", "takes a number above 0 when every tensor is off")


def matrix_range(params: Params, low: float, high: float) -> tuple[float, float]:
    """The range of 1/Δ2 that was asked for. A missing end is `low` or `high` where that fits."""
    given_low, given_high = params["inv_delta2_min"], params["inv_delta2_max"]
    if given_high is None:
        start = low if given_low is None else given_low
        return start, high if start < high else 2 * start
    if given_low is None:
        return low if low < given_high else given_high / 2, given_high
    return given_low, given_high
