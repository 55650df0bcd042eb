"""kac-rice: the annealed complexity of minima."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from spikescape.plugins import (
    Axis,
    Context,
    Integer,
    Line,
    Output,
    Params,
    Plot,
    Real,
    Rule,
    Solver,
    hookimpl,
)
from spikescape.plugins.model import MODEL, check_model, model_of

if TYPE_CHECKING:
    from spikescape.plugins.contract import Arrays
    from spikescape.solvers.kac_rice import EnergyProfile

OVERLAP = Axis("overlap m", low=-1, high=1)
ZERO = Rule("y", 0, style="dotted", colour="grey")
MINIMA = Line("m", "complexity", "minima", colour="blue")
ISOLATED = Line("m_isolated", "complexity_isolated", "isolated minima", "points", "red")
CRITICAL = Line("m", "complexity_critical", "all critical points", "dashed", "orange")


def solve(params: Params, context: Context) -> Output:
    import numpy as np

    from spikescape.solvers.kac_rice import EnergyProfile, Latitude, complexity
    from spikescape.solvers.landscape import highest_complexity, survey

    model = model_of(params)
    landscape = survey(model)
    m = landscape.overlaps(params["points"])
    circles = Latitude.of(model, m)
    profile = EnergyProfile(model, params["at_m"])
    energy = profile.energies(params["points"])
    best = landscape.informative

    def at(overlap: float) -> float:
        return complexity(model, np.array([overlap])).item()

    summary = {
        "regime": landscape.regime,
        "complexity_at_zero": at(0),
        "complexity_max": highest_complexity(model, landscape.bands),
        "bands": ", ".join(f"[{low:.6g}, {high:.6g}]" for low, high in landscape.bands) or None,
        "isolated_minima": ", ".join(f"{point:.6g}" for point in landscape.isolated) or None,
        "m_informative": best,
        "informative_is_isolated": best and best in landscape.isolated,
        "complexity_informative": best and (0.0 if best in landscape.isolated else at(best)),
        "energy_informative": best and EnergyProfile(model, best).commonest,
        "complexity_at_m": at(params["at_m"]),
        "energy_threshold": profile.threshold,
        "energy_lowest": profile.lowest,
    }
    arrays = {
        "m": m,
        "complexity": circles.minima(),
        "complexity_critical": circles.critical_points(),
        "bands": landscape.bands,
        "m_isolated": landscape.isolated,
        "complexity_isolated": np.zeros_like(landscape.isolated),
        "energy": energy,
        "energy_complexity": profile.minima(energy),
        "energy_complexity_critical": profile.critical_points(energy),
    }
    title = f"Annealed complexity of minima: {landscape.regime}"
    plots = [*_overlap_plots(title, arrays), _energy_plot(params["at_m"], profile)]
    return Output(summary, arrays, plots)


def _overlap_plots(title: str, arrays: Arrays) -> list[Plot]:
    from spikescape.solvers.landscape import deepest_dip

    def framed(name: str, title: str, low: float, high: float, *more: Line) -> Plot:
        up = Axis("complexity Σ(m)", low=low, high=high)
        return Plot(name, title, OVERLAP, up, (ZERO, MINIMA, ISOLATED, *more))

    # Σ falls to −∞ at m = ±1: frame the part near 0, where its sign is decided.
    curve = arrays["complexity"]
    peak = max(curve.max(), curve[arrays["m"] == 0].item() / -2) or 1e-3
    dip = max(deepest_dip(curve), 2 * peak)
    top = max(arrays["complexity_critical"].max(), peak)
    return [
        framed("complexity", title, -1.25 * dip, max(1.25 * peak, 0.15 * dip)),
        framed("band", "The band of minima, close up", -3 * peak, 1.25 * peak),
        framed("critical-points", "Minima and all critical points", -top, 1.15 * top, CRITICAL),
    ]


def _energy_plot(m: float, profile: EnergyProfile) -> Plot:
    layers: list[Line | Rule] = [
        ZERO,
        replace(CRITICAL, x="energy", y="energy_complexity_critical"),
        replace(MINIMA, x="energy", y="energy_complexity"),
        Rule("x", profile.threshold, "threshold energy", "dotted", "purple"),
    ]
    if profile.lowest is not None:
        layers.append(Rule("x", profile.lowest, "lowest minima", "dotted", "green"))
    title = f"Complexity against energy at m = {m:g}"
    return Plot("energy", title, Axis("energy E"), Axis("complexity Σ(m, E)"), tuple(layers))


SOLVER = Solver(
    name="kac-rice",
    version="1",
    description="The annealed count of the loss's minima, by overlap and by energy.",
    parameters=(
        *MODEL,
        Real("at_m", 0.0, "Overlap at which to resolve the energy.", low=-0.999999, high=0.999999),
        Integer("points", 401, "Evenly spaced points of each curve.", low=11, high=1_000_000),
    ),
    solve=solve,
    key_results=("regime", "complexity_at_zero", "m_informative"),
    check=check_model,
)


@hookimpl
def spikescape_solvers() -> list[Solver]:
    return [SOLVER]
