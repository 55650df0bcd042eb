"""The arrays and the summary of one or more runs: means over seeds, and their spread."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spikescape.solvers.finite.hessian import kind_of_point
from spikescape.solvers.finite.runs import Run
from spikescape.solvers.model import Floats

CURVES = ("m", "mse", "loss", "gradient_norm")


def arrays_of(
    runs: Sequence[Run], clock: str, theory: Mapping[str, Floats]
) -> dict[str, NDArray[Any]]:
    """Curves against the array named `clock`. A run that has converged stays where it is."""
    curves = [run.curves() for run in runs]
    times = max((curve.pop("time") for curve in curves), key=len)
    steps = np.arange(len(times))
    arrays: dict[str, NDArray[Any]] = {clock: times, "estimate": runs[0].estimate}
    for name in curves[0]:
        arrays |= _statistics(name, [curve[name].take(steps, mode="clip") for curve in curves])
    arrays |= {f"{name}_theory": curve[: len(times)] for name, curve in theory.items()}
    if spectra := [run.eigenvalues for run in runs if run.eigenvalues is not None]:
        arrays |= _statistics("hessian", spectra)
        arrays["hessian_rank"] = np.arange(1, len(spectra[0]) + 1)
    if len(runs) > 1:
        arrays["estimate_by_seed"] = np.array([run.estimate for run in runs])
        arrays["converged_by_seed"] = np.array([run.converged for run in runs])
    return arrays


def summary_of(runs: Sequence[Run], arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    summary: dict[str, Any] = {}
    for name in CURVES:
        summary[f"{name}_final"] = float(arrays[name][-1]) if name in arrays else None
        if f"{name}_spread" in arrays:
            summary[f"{name}_final_spread"] = float(arrays[f"{name}_spread"][-1])
    summary["converged"] = all(run.converged for run in runs)
    if len(runs) > 1:
        summary["seeds_converged"] = sum(run.converged for run in runs)
    lowest = [(float(run.eigenvalues[0]), run) for run in runs if run.eigenvalues is not None]
    if lowest:
        summary["hessian_lowest"] = min(value for value, _ in lowest)
        kinds = Counter(
            kind_of_point(value, run.last.point) if run.stationary else "not stationary"
            for value, run in lowest
        )
        counted = (kind if len(kinds) == 1 else f"{count} {kind}" for kind, count in kinds.items())
        summary["end_point"] = ", ".join(counted)
    return summary


def _statistics(name: str, by_seed: Sequence[Floats]) -> dict[str, Floats]:
    if len(by_seed) == 1:
        return {name: by_seed[0]}
    rows = np.array(by_seed)
    spread = rows.std(axis=0, ddof=1)
    return {name: rows.mean(axis=0), f"{name}_spread": spread, f"{name}_by_seed": rows}
