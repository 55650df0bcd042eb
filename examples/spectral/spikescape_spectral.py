"""Estimate the signal by the top eigenvector of the matrix alone."""

from spikescape.plugins import Axis, Integer, Line, Output, Plot, Real, Rule, Solver, hookimpl

PARAMETERS = [
    Real("inv_delta2", 2.0, "Signal-to-noise ratio 1/Δ2 of the matrix.", low=0, high=1e6),
    Integer("n", 500, "Number of spins.", low=2, high=10_000),
    Integer("seed", 0, "Seed of the instance.", low=0),
]


def solve(params, context):
    import numpy as np  # here, so that listing solvers stays quick

    n, snr = params["n"], params["inv_delta2"]
    rng = np.random.default_rng(params["seed"])
    signal, noise = rng.choice([-1, 1], n) / n**0.5, rng.normal(size=(n, n))
    context.report(None, "diagonalising")
    matrix = snr**0.5 * np.outer(signal, signal) + (noise + noise.T) / (2 * n) ** 0.5
    values, vectors = np.linalg.eigh(matrix)
    m_theory = (1 - 1 / snr) ** 0.5 if snr > 1 else 0.0  # the BBP threshold is 1/Δ2 = 1
    summary = {"m": abs(vectors[:, -1] @ signal), "m_theory": m_theory, "top": values[-1]}
    arrays = {"eigenvalue": values, "overlap": abs(signal @ vectors)}
    layers = (Line("eigenvalue", "overlap", style="points"), Rule("y", m_theory, "theory"))
    plot = Plot("spectrum", "Eigenvectors", Axis("eigenvalue"), Axis("overlap"), layers)
    return Output(summary, arrays, [plot])


@hookimpl
def spikescape_solvers():
    return [Solver("spectral", "1", __doc__, PARAMETERS, solve, key_results=["m", "m_theory"])]
