"""Draw finite-theory.png: seed averages at N = 1000 against the theory. It takes minutes."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import spikescape

SEEDS = 24
GIVEN = {"p": 3, "inv_delta2": 2.7, "deltap": 1, "n": 1000, "m0": 0.2, "seeds": SEEDS}

amp = spikescape.run("finite-amp", **GIVEN, max_iterations=14).arrays
flow = spikescape.run("finite-descent", **GIVEN, t_max=10, points=25, tol=1e-4).arrays
panels = (
    ("ML-AMP", amp, "iteration", "m", "overlap m"),
    ("Gradient flow", flow, "t", "m", "overlap m"),
    ("Gradient flow", flow, "t", "loss", "loss per site"),
)

figure = Figure(figsize=(10, 4.4), layout="constrained")
axes = figure.subplots(2, 3, sharex="col", height_ratios=(2.2, 1))
for (above, below), (title, arrays, time, name, label) in zip(axes.T, panels, strict=True):
    t, mean, theory = arrays[time], arrays[name], arrays[f"{name}_theory"]
    error = arrays[f"{name}_spread"] / np.sqrt(SEEDS)
    above.plot(t, arrays[f"{name}_by_seed"].T, color="0.85", linewidth=0.6)
    above.plot(t, theory, color="C1", label="theory, N → ∞")
    above.plot(t, mean, "o", markersize=3.5, label=f"N = 1000, mean of {SEEDS} seeds")
    above.set(title=title, ylabel=label)
    below.axhline(0, color="C1")
    below.errorbar(t, mean - theory, error, fmt="o", markersize=2.5, linewidth=0.8)
    below.set(xlabel=time, ylabel="mean − theory")
    distance = np.abs(mean - theory)[1:]
    print(f"{title}, {label}: within {distance.max():.4f}, {max(distance / error[1:]):.1f} errors")
axes[0, 2].legend(frameon=False, loc="upper right", fontsize="small")
figure.savefig(Path(__file__).with_name("finite-theory.png"), dpi=100)
