"""Σ(m) and a phase diagram against nested SciPy optimisers on (17), and the whole paper.

python benchmarks/theory.py
"""

import os
import sys
import tempfile
from math import inf, log, sqrt
from pathlib import Path

import numpy as np
from scipy.optimize import brentq, minimize, minimize_scalar
from timing import best_seconds, command_seconds, print_table

import spikescape

P = 3
AUTHORS_SECONDS = 135  # their program, for one t_c to three digits on one core


def equation_17(m, matrix_energy, tensor_energy, x, y):
    """With x = 1/Δ₂ and y = 1/Δₚ."""

    def integral(t):
        return t * sqrt(t * t - 4) / 2 - 2 * log((t + sqrt(t * t - 4)) / 2)

    curvature, width = (P - 1) * y + x, 1 - m * m
    t = 2 * (P * tensor_energy + 2 * matrix_energy) / sqrt(curvature)
    if t < 2:
        return -inf
    theta = ((P - 1) * y * m ** (P - 2) + x) * width / sqrt(curvature)
    value = t * t / 4 - integral(t) / 2
    if theta > 1 and t < (edge := theta + 1 / theta):
        value -= (integral(t) - integral(edge)) / 4 - theta * (t - edge) / 2 + (t * t - edge**2) / 8
    value += log(curvature * width / (x + y)) / 2
    value -= (y * m ** (P - 1) + x * m) ** 2 * width / (2 * (x + y))
    value -= 2 * P / y * (tensor_energy - y * m**P / (2 * P)) ** 2
    return value - 4 / x * (matrix_energy - x * m * m / 4) ** 2


def nested_complexity(m, x, y):
    """A constrained optimiser: the maximum often lies on the edge t = 2, where a simplex stalls."""
    unit = sqrt((P - 1) * y + x)

    def loss(point):
        t, tensor_energy = max(point[0], 2 + 1e-14), point[1]
        return -equation_17(m, (t * unit / 2 - P * tensor_energy) / 2, tensor_energy, x, y)

    bounds, options = [(2, None), (None, None)], {"ftol": 1e-14}
    return -minimize(loss, [2.1, 0.1], method="SLSQP", bounds=bounds, options=options).fun


def nested_thresholds(deltap, found):
    """The landscape's three lines at one Δₚ. Our own answers give it close brackets for free."""

    def extremum(x, sign, low, high):
        return (
            sign
            * minimize_scalar(
                lambda m: sign * nested_complexity(m, x, 1 / deltap), bounds=(low, high)
            ).fun
        )

    x = found["disconnected"]
    peak = spikescape.run("kac-rice", p=P, deltap=deltap, inv_delta2=x).summary["m_informative"]
    heights = {
        "trivial_at_zero": lambda x: nested_complexity(0, x, 1 / deltap),
        "trivial": lambda x: extremum(x, -1, -0.15, 0),
        "disconnected": lambda x: extremum(x, 1, 0.1, 0.98 * peak),
    }
    return {
        name: brentq(height, 0.998 * found[name], 1.002 * found[name], xtol=1e-8)
        for name, height in heights.items()
    }


def curve_row():
    def ours():
        return spikescape.run("kac-rice", p=P, deltap=1, inv_delta2=2.3).arrays

    arrays, theirs = ours(), []
    seconds = best_seconds(
        lambda: theirs.extend(nested_complexity(m, 2.3, 1) for m in arrays["m"].tolist()), 1
    )
    difference = np.abs(arrays["complexity"] - theirs).max()
    return row(f"Σ(m), {len(theirs)} points", best_seconds(ours, 20), seconds, difference)


def diagram_row():
    def ours():
        return spikescape.run("phase-diagram", p=P, deltap_min=2, deltap_max=10).arrays

    arrays, differences = ours(), []
    sample = range(0, len(arrays["deltap"]), 10)

    def theirs():
        for index in sample:
            found = {n: arrays[n][index] for n in ("trivial_at_zero", "trivial", "disconnected")}
            nested = nested_thresholds(arrays["deltap"][index], found)
            differences.extend(abs(nested[name] - found[name]) for name in found)

    seconds = best_seconds(theirs, 1) * len(arrays["deltap"]) / len(sample)
    name = f"phase diagram, {len(arrays['deltap'])} Δₚ (SciPy scaled from {len(sample)})"
    return row(name, best_seconds(ours, 10), seconds, max(differences))


def row(name, ours, theirs, difference):
    return name, ours, theirs, f"{theirs / ours:.0f}", "≥ 50", float(difference)


def paper_row():
    spikescape.run("gradient-flow", t_max=1)  # compile
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        command = [str(Path(sys.executable).with_name("spikescape")), "paper", folder]
        seconds = command_seconds(command, repeats=1)
    return "the whole paper, one core", seconds, seconds / AUTHORS_SECONDS, "< 1, aim 0.25"


if __name__ == "__main__":
    header = "whole run", "ours (s)", "nested SciPy (s)", "ratio", "target", "largest difference"
    print_table(header, (measure() for measure in (curve_row, diagram_row)))
    header = "", "seconds", f"share of the authors' {AUTHORS_SECONDS} s for one t_c", "target"
    print_table(header, [paper_row()])
