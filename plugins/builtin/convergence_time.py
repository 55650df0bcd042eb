"""convergence-time: t_c against 1/Δ2, with the paper's power-law fit."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from spikescape.plugins import (
    Axis,
    Context,
    Integer,
    Line,
    Output,
    ParameterError,
    Params,
    Plot,
    Reals,
    Rule,
    Solver,
    hookimpl,
)
from spikescape.plugins.builtin import theory
from spikescape.plugins.builtin.flow_scan import flows
from spikescape.plugins.builtin.gradient_flow import T_MAX, TOL
from spikescape.plugins.model import CHANNELS, DELTAP, P, model_of, overlap
from spikescape.plugins.plots import Colour

if TYPE_CHECKING:
    from spikescape.plugins import Scalar
    from spikescape.solvers.convergence import PowerLaw
    from spikescape.solvers.model import Floats

TIME = Axis("convergence time t_c", log=True)
M0_HELP = "Overlaps at the start; the times of the first are fitted."
MARKED = ("gradient_flow", "trivial")


class Scan:
    """The times found so far, with a row for each m0, and what they say."""

    def __init__(self, params: Params) -> None:
        import numpy as np

        from spikescape.solvers.thresholds import thresholds

        self.params, self.tensors = params, model_of(params)
        self.thresholds = thresholds(self.tensors)
        exact = self.thresholds["gradient_flow"]
        assert exact is not None
        ends = theory.matrix_range(params, 1.125 * exact, 2 * exact)
        self.x = np.linspace(*ends, params["points"])
        self.t_c = np.full((len(params["m0"]), len(self.x)), np.nan)
        self.lower_bound = self.t_c.copy()

    def output(self) -> Output:
        import numpy as np

        from spikescape.solvers.convergence import collapse_factors, growth_rate

        m0s, x = self.params["m0"], self.x
        fit, summary = self._fit()
        factors = collapse_factors(self.t_c)
        decades = np.log10(abs(m0s[0] / m0s[-1]))
        rescaling = factors[-1] ** (1 / decades) if decades else np.nan
        summary |= {
            **theory.threshold_summary(self.thresholds, MARKED),
            "rescaling_per_decade": None if np.isnan(rescaling) else rescaling,
            "escaped": np.isfinite(self.t_c).sum(),
            "not_escaped": np.isfinite(self.lower_bound).sum(),
        }
        fine = np.linspace(x[0], x[-1], 200)
        arrays = {"inv_delta2": x, "inv_delta2_fine": fine}
        for row, end in enumerate(_endings(m0s)):
            arrays[f"t_c{end}"] = self.t_c[row]
            arrays[f"lower_bound{end}"] = self.lower_bound[row]
            arrays[f"t_c_rescaled{end}"] = self.t_c[row] / factors[row]
            if fit:
                arrays[f"fit{end}"] = factors[row] * fit(fine)
        if fit:
            arrays |= {"distance": x - fit.threshold, "distance_fine": fine - fit.threshold}
        if len(m0s) > 1 and (step := np.log(abs(m0s[-2] / m0s[-1]))):
            arrays["slope"] = (self.t_c[-1] - self.t_c[-2]) / step
            arrays["inverse_rate"] = 1 / growth_rate(self.tensors, fine)
        return Output(summary, arrays, self._plots(fit, arrays))

    def _fit(self) -> tuple[PowerLaw | None, dict[str, Scalar]]:
        from spikescape.solvers.convergence import fit_power_law, thresholds_by_window

        low, high = self.params["fit_min"] or 0, self.params["fit_max"] or float("inf")
        inside = (self.x >= low * (1 - 1e-12)) & (self.x <= high * (1 + 1e-12))
        used = inside & (self.t_c[0] > 0)
        x, time = self.x[used], self.t_c[0, used]
        fit = fit_power_law(x, time)
        moved = thresholds_by_window(x, time) if fit else []
        return fit, {
            "inv_delta2_fit": fit.threshold if fit else None,
            "inv_delta2_fit_low": min(moved) if len(moved) > 1 else None,
            "inv_delta2_fit_high": max(moved) if len(moved) > 1 else None,
            "fit_exponent": fit.exponent if fit else None,
            "fit_amplitude": fit.amplitude if fit else None,
            "fit_window_min": x[0] if fit else None,
            "fit_window_max": x[-1] if fit else None,
            "fit_points": len(x),
        }

    def _plots(self, fit: PowerLaw | None, arrays: dict[str, Floats]) -> list[Plot]:
        m0s, across = self.params["m0"], theory.MATRIX_AXIS
        rows = list(zip(_endings(m0s), m0s, get_args(Colour), strict=False))

        def points(x: str, y: str) -> list[Line]:
            return [Line(x, y + end, f"m0 = {m0:g}", "points", colour) for end, m0, colour in rows]

        bounds = [
            Line("inv_delta2", f"lower_bound{end}", f"{m0:g}: above t_max", "above", colour)
            for end, m0, colour in rows
            if (arrays[f"lower_bound{end}"] > 0).any()
        ]
        fitted: list[Line | Rule] = []
        if fit:
            fitted += [
                Line("inv_delta2_fine", f"fit{end}", "" if end else "power-law fit", colour=colour)
                for end, _, colour in rows
            ]
            fitted.append(Rule("x", fit.threshold, "divergence of the fit", "dotted", "red"))
        rules = theory.threshold_rules(self.thresholds, MARKED)
        layers = (*points("inv_delta2", "t_c"), *bounds, *fitted, *rules)
        plots = [Plot("time", "Convergence time of the gradient flow", across, TIME, layers)]
        if fit:
            distance = Axis(f"1/Δ₂ − {fit.threshold:.4g}", log=True)
            law = Line("distance_fine", "fit", "power-law fit", colour="blue")
            title = f"Power-law fit, exponent {fit.exponent:.3g}"
            plots.append(Plot("fit", title, distance, TIME, (points("distance", "t_c")[0], law)))
        if len(m0s) > 1:
            rescaled, dots = Axis("rescaled t_c", log=True), points("inv_delta2", "t_c_rescaled")
            plots.append(Plot("collapse", "Times rescaled by m0", across, rescaled, tuple(dots)))
        if "slope" in arrays:
            slopes = (
                Line("inv_delta2", "slope", "from the last two m0", "points", "grey"),
                Line("inv_delta2_fine", "inverse_rate", "1/λ", colour="grey"),
            )
            up = Axis("Δt_c / Δ ln(1/m0)", log=True)
            plots.append(Plot("growth", "Time to grow by a factor e", across, up, slopes))
        return plots


def _endings(m0s: list[float]) -> list[str]:
    """Of the array names: t_c, t_c_2, t_c_3, …"""
    return [f"_{row + 1}" if row else "" for row in range(len(m0s))]


def solve(params: Params, context: Context) -> Output:
    scan, m0s = Scan(params), params["m0"]
    # From the quick points to the slow ones, so that the curve shows early.
    cells = [(row, column) for column in reversed(range(len(scan.x))) for row in range(len(m0s))]
    starts = [(float(scan.x[column]), m0s[row]) for row, column in cells]
    found = flows(params, context, starts, scan.output, stop_at_escape=True)
    for cell, flow in zip(cells, found, strict=True):
        if flow.t_c is not None:
            scan.t_c[cell] = flow.t_c
        elif flow.m_star is not None:
            scan.lower_bound[cell] = params["t_max"]
    return scan.output()


def check(params: Params) -> None:
    theory.check_matrix_range(params)
    theory.check_range(params, "fit")
    if not params["m0"] or 0 in params["m0"]:
        raise ParameterError("m0", "takes one or more overlaps, none of them 0, which never grows")


SOLVER = Solver(
    name="convergence-time",
    version="1",
    description="The gradient flow's convergence time against 1/Δ2, with a power-law fit.",
    parameters=(
        P,
        DELTAP,
        CHANNELS,
        theory.matrix_bound("inv_delta2_min", "Least 1/Δ2; if unset, 9/8 of the flow's threshold."),
        theory.matrix_bound("inv_delta2_max", "Greatest 1/Δ2; if unset, twice the threshold."),
        Integer("points", 15, "Values of 1/Δ2, in equal steps.", low=2, high=1000),
        replace(Reals(**vars(overlap(None, M0_HELP)), most=8), default=[1e-10]),
        replace(T_MAX, default=1e4),
        TOL,
        theory.matrix_bound("fit_min", "Least 1/Δ2 to fit; if unset, no limit."),
        theory.matrix_bound("fit_max", "Greatest 1/Δ2 to fit; if unset, no limit."),
    ),
    solve=solve,
    key_results=("inv_delta2_fit", "inv_delta2_gradient_flow", "fit_exponent"),
    check=check,
)


@hookimpl
def spikescape_solvers() -> list[Solver]:
    return [SOLVER]
