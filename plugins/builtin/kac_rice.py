"""kac-rice: the annealed complexity of minima."""

from __future__ import annotations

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
    from spikescape.solvers.model import Floats

OVERLAP = Axis("overlap m", low=-1, high=1)
ZERO = Rule("y", 0, style="dotted", colour="grey")


def solve(params: Params, context: Context) -> Output:
    import numpy as np

    from spikescape.solvers.kac_rice import EnergyProfile, Latitude, complexity
    from spikescape.solvers.landscape import survey

    model = model_of(params)
    landscape = survey(model)
    m = landscape.overlaps(params["points"])
    circles = Latitude.of(model, m)
    minima = circles.minima()
    profile = EnergyProfile(model, params["at_m"])
    energy = profile.energies(params["points"])
    best = landscape.informative

    def at(overlap: float) -> float:
        return complexity(model, np.array([overlap])).item()

    summary = {
        "regime": landscape.regime,
        "complexity_at_zero": at(0),
        "complexity_max": max(float(minima.max()), 0.0) if landscape.bands.size else 0.0,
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
        "complexity": minima,
        "complexity_critical": circles.critical_points(),
        "bands": landscape.bands,
        "m_isolated": landscape.isolated,
        "complexity_isolated": np.zeros_like(landscape.isolated),
        "energy": energy,
        "energy_complexity": profile.minima(energy),
        "energy_complexity_critical": profile.critical_points(energy),
    }
    marks = {"threshold energy": profile.threshold, "lowest minima": profile.lowest}
    return Output(summary, arrays, _plots(arrays, marks, params["at_m"], landscape.regime))


def _plots(
    arrays: dict[str, Floats], energies: dict[str, float | None], at_m: float, regime: str
) -> list[Plot]:
    from spikescape.solvers.landscape import deepest_dip

    # Σ falls to −∞ at m = ±1: frame the part near 0, where its sign is decided.
    peak = max(
        arrays["complexity"].max(), arrays["complexity"][arrays["m"] == 0].item() / -2, 1e-14
    )
    dip = max(deepest_dip(arrays["complexity"]), 2 * peak)
    curve = (
        ZERO,
        Line("m", "complexity", "minima", colour="blue"),
        Line("m_isolated", "complexity_isolated", "isolated minima", "points", "red"),
    )
    critical = Line("m", "complexity_critical", "all critical points", "dashed", "orange")
    by_energy = (
        ZERO,
        Line("energy", "energy_complexity_critical", "all critical points", "dashed", "orange"),
        Line("energy", "energy_complexity", "minima", colour="blue"),
        *(
            Rule("x", at, label, "dotted", colour)
            for (label, at), colour in zip(energies.items(), ("purple", "green"), strict=True)
            if at is not None
        ),
    )
    top = max(arrays["complexity_critical"].max(), peak)
    return [
        Plot(
            "complexity",
            f"Annealed complexity of minima: {regime}",
            OVERLAP,
            Axis("complexity Σ(m)", low=-1.25 * dip, high=max(1.25 * peak, 0.15 * dip)),
            curve,
        ),
        Plot(
            "band",
            "The band of minima, close up",
            OVERLAP,
            Axis("complexity Σ(m)", low=-3 * peak, high=1.25 * peak),
            curve,
        ),
        Plot(
            "critical-points",
            "Minima and all critical points",
            OVERLAP,
            Axis("complexity Σ(m)", low=-top, high=1.15 * top),
            (*curve, critical),
        ),
        Plot(
            "energy",
            f"Complexity against energy at m = {at_m:g}",
            Axis("energy E"),
            Axis("complexity Σ(m, E)"),
            by_energy,
        ),
    ]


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
