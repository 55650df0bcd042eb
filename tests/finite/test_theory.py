"""Real instances against the theory at N → ∞, with which they share no equation."""

from math import sqrt

import numpy as np
import pytest

SEEDS = 16
STANDARD_ERRORS = 3.5


def assert_follows_theory(arrays, name):
    standard_error = arrays[f"{name}_spread"] / sqrt(SEEDS)
    distance = np.abs(arrays[name] - arrays[f"{name}_theory"])
    assert np.all(distance <= STANDARD_ERRORS * standard_error + 1e-12)
    assert arrays["m_spread"].max() / sqrt(SEEDS) < 0.03  # so that agreement means something


@pytest.mark.parametrize(
    "given",
    [
        {"n": 300},
        {"n": 300, "temperature": 0.5},
        {"n": 300, "temperature": 1},
        {"n": 1000, "deltap": "inf"},
        {"n": 100, "p": 4, "inv_delta2": 4, "deltap": 2},
    ],
)
def test_amp_follows_the_state_evolution(amp, given):
    arrays = amp(**given, m0=0.3, seeds=SEEDS, max_iterations=12).arrays
    assert_follows_theory(arrays, "m")
    assert_follows_theory(arrays, "mse")


def test_gradient_flow_follows_the_whole_curve_of_the_theory(descent):
    arrays = descent(n=300, m0=0.2, seeds=SEEDS, t_max=6, points=15, tol=1e-4).arrays
    assert arrays["m_theory"][-1] > 0.7
    assert_follows_theory(arrays, "m")
    assert_follows_theory(arrays, "loss")


def test_on_a_tensor_alone_too(descent):
    """The loss is left out: for so strong a spike its correction, 10/N, exceeds its error."""
    given = {"n": 250, "delta2": "inf", "deltap": 0.25, "m0": 0.5}
    assert_follows_theory(descent(**given, seeds=SEEDS, t_max=3, points=10, tol=1e-4).arrays, "m")


def test_the_theory_stops_at_its_horizon_and_the_run_goes_on(descent):
    arrays = descent(n=20, m0=0.5, t_max=1e9, points=2).arrays
    assert arrays["t"][-1] > 1e4
    assert np.isnan(arrays["m_theory"]).tolist() == [False, True]


def test_langevin_at_temperature_one_settles_at_the_bayes_optimal_overlap(amp, descent):
    given = {"n": 150, "temperature": 1, "m0": 0.7}
    optimal = amp(**given).arrays["m_theory"][-1]
    summary = descent(**given, seeds=SEEDS, t_max=5, points=1).summary
    error = STANDARD_ERRORS * summary["m_final_spread"] / sqrt(SEEDS)
    assert summary["m_final"] == pytest.approx(optimal, abs=error)
