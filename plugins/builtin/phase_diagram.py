"""phase-diagram: the thresholds over a range of Δp, with the phases shaded."""

from dataclasses import replace

from spikescape.plugins import (
    Axis,
    Band,
    Context,
    Integer,
    Line,
    Output,
    Params,
    Plot,
    Solver,
    hookimpl,
)
from spikescape.plugins.builtin.theory import MATRIX_AXIS, THRESHOLDS, check_range
from spikescape.plugins.model import CHANNELS, DELTAP, P, check_channels, model_of
from spikescape.plugins.plots import Colour

REGIONS: dict[str, tuple[str, Colour]] = {
    "impossible": ("impossible", "red"),
    "hard": ("hard", "orange"),
    "easy": ("easy", "green"),
    "ml_amp_impossible": ("no fixed point", "red"),
    "ml_amp_hard": ("ML-AMP hard", "orange"),
    "ml_amp_easy": ("ML-AMP easy", "green"),
    "hybrid": ("ML-AMP hybrid", "blue"),
}
LINES = {name: Line("deltap", name, *look) for name, look in THRESHOLDS.items()}
HARD_EDGE = replace(LINES["bayes_amp"], y="hard_edge")
BAYES_EDGES = [
    Line("deltap", name, label, colour="grey")
    for name, label in (("bayes_it", "Bayes boundaries"), ("bayes_jump", ""), ("hard_edge", ""))
]
AMP_LINES = [LINES[name] for name in ("ml_amp", "dynamical_spinodal", "hybrid")]
TRICRITICAL = Line("tricritical_deltap", "tricritical", "tricritical point", "points", "red")

# Each plot's title, regions and lines.
PLOTS = {
    "diagram": (
        "Phase diagram",
        ("impossible", "hard", "easy", "hybrid"),
        [*BAYES_EDGES, LINES["trivial"], LINES["gradient_flow"], LINES["disconnected"], *AMP_LINES],
    ),
    "ml-amp": (
        "Phases of ML-AMP",
        ("ml_amp_impossible", "ml_amp_hard", "ml_amp_easy", "hybrid"),
        AMP_LINES,
    ),
    "bayes": (
        "Bayes-optimal phases",
        ("impossible", "hard", "easy"),
        [LINES["bayes_it"], LINES["bayes_jump"], HARD_EDGE],
    ),
    "landscape": (
        "Thresholds of the landscape",
        (),
        [LINES[name] for name in ("trivial", "trivial_at_zero", "last_band", "disconnected")],
    ),
}


def solve(params: Params, context: Context) -> Output:
    import numpy as np

    from spikescape.solvers.phase_diagram import phase_diagram

    p, low, high = params["p"], params["deltap_min"], params["deltap_max"]
    others = model_of({**params, "deltap": np.inf})
    diagram = phase_diagram(p, others, np.geomspace(low, high, params["points"]), context.report)
    arrays = {"deltap": diagram.deltap, **diagram.lines}

    bands: dict[str, list[Band]] = {name: [] for name in REGIONS}
    for name, (label, colour) in REGIONS.items():
        for index, strip in enumerate(reversed(diagram.regions[name])):
            key = f"{name}_{index + 1}" if index else name
            arrays[f"{key}_low"], arrays[f"{key}_high"] = strip
            legend = "" if index else label
            bands[name].append(Band("deltap", f"{key}_low", f"{key}_high", legend, colour))

    delta2, deltap = diagram.tricritical or (None, None)
    marked = [(deltap, 1 / delta2)] if delta2 and deltap and low <= deltap <= high else []
    arrays["tricritical_deltap"], arrays["tricritical"] = np.reshape(marked, (-1, 2)).T

    across = Axis("Δₚ", log=high > 20 * low, low=low, high=high, parameter="deltap")
    # The lines soar as Δp falls: frame them from a quarter of the way along.
    quarter = np.searchsorted(diagram.deltap, low * (high / low) ** 0.25)
    plots = []
    for name, (title, regions, lines) in PLOTS.items():
        drawn = [line for line in lines if not np.isnan(arrays[line.y]).all()]
        top = max([2, *(1.2 * np.nan_to_num(arrays[line.y][quarter]) for line in drawn)])
        if marked and LINES["ml_amp"] in drawn:
            drawn.append(TRICRITICAL)
            top = max(top, 1.5 * marked[0][1])
        shading = [band for region in regions for band in bands[region]]
        up = replace(MATRIX_AXIS, low=0, high=top)
        plots.append(Plot(name, f"{title}, p = {p}", across, up, (*shading, *drawn)))
    return Output({"tricritical_delta2": delta2, "tricritical_deltap": deltap}, arrays, plots)


def check(params: Params) -> None:
    check_channels(params)
    check_range(params, "deltap")


SOLVER = Solver(
    name="phase-diagram",
    version="1",
    description="The thresholds in 1/Δ2 over a range of Δp, with the phases shaded.",
    parameters=(
        P,
        replace(DELTAP, name="deltap_min", default=0.05, help="Least Δp.", infinite=False),
        replace(DELTAP, name="deltap_max", default=10.0, help="Greatest Δp.", infinite=False),
        CHANNELS,
        Integer("points", 81, "Values of Δp, in equal ratios.", low=2, high=2000),
    ),
    solve=solve,
    key_results=("tricritical_delta2", "tricritical_deltap"),
    check=check,
)


@hookimpl
def spikescape_solvers() -> list[Solver]:
    return [SOLVER]
