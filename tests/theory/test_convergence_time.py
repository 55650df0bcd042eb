import numpy as np
import pytest

import spikescape
from spikescape.plugins import Context, ParameterError, SolverError
from spikescape.plugins.builtin.convergence_time import SOLVER
from spikescape.solvers import flow
from spikescape.solvers.convergence import fit_power_law, thresholds_by_window

QUICK = {"p": 3, "deltap": 1, "inv_delta2_min": 2.7, "inv_delta2_max": 4.2, "points": 4}


def solve(context, **params):
    return SOLVER.solve(SOLVER.arguments(SOLVER.resolve(params)), context)


def test_the_fit_recovers_an_exact_power_law_in_every_window():
    rng = np.random.default_rng(7)
    for threshold, exponent, gap in rng.uniform((0.5, 0.5, 0.001), (30, 3, 2), (20, 3)):
        x = threshold + gap + np.linspace(0, 1, 9)
        time = 7 * (x - threshold) ** -exponent
        fit = fit_power_law(x, time)
        found = fit.threshold, fit.exponent, fit.amplitude
        assert found == pytest.approx((threshold, exponent, 7), rel=1e-6)
        np.testing.assert_allclose(thresholds_by_window(x, time), threshold, rtol=1e-6)


@pytest.mark.parametrize("law", [lambda x: np.exp(-x), lambda x: 5 - x, lambda x: np.sqrt(x - 0.5)])
def test_times_that_do_not_diverge_have_no_fit(law):
    x = np.linspace(1, 2, 8)
    assert fit_power_law(x, law(x)) is None


def test_a_point_that_has_not_escaped_is_a_lower_bound_and_stays_out_of_the_fit():
    result = spikescape.run(
        "convergence-time", deltap=1, inv_delta2_min=2.1, inv_delta2_max=3.6, points=6, t_max=300
    )
    arrays, found = result.arrays, result.summary
    assert arrays["t_c"][2] == pytest.approx(123.54288, rel=1e-5)
    assert np.isnan(arrays["t_c"][0]) and arrays["lower_bound"][0] == 300
    assert np.isnan(arrays["lower_bound"][1:]).all()
    assert (found["fit_points"], found["not_escaped"]) == (5, 1)
    assert (found["fit_window_min"], found["fit_window_max"]) == pytest.approx((2.4, 3.6))
    assert found["inv_delta2_fit_low"] <= found["inv_delta2_fit"] <= found["inv_delta2_fit_high"]
    assert found["inv_delta2_gradient_flow"] == 2
    assert found["inv_delta2_fit"] == pytest.approx(2, abs=0.1)


def test_the_time_per_factor_e_of_the_start_tends_to_the_inverse_growth_rate():
    m0 = [1e-5, 1e-10, 1e-80, 1e-100]
    result = spikescape.run("convergence-time", **QUICK, m0=m0, tol=1e-4, fit_min=3)
    x = result.arrays["inv_delta2"]
    rate = x + (x + 2) / x - 2 * np.sqrt(x + 2)
    early = 1 - rate * (result.arrays["t_c_2"] - result.arrays["t_c"]) / np.log(1e5)
    late = 1 - rate * result.arrays["slope"]
    assert ((late > 0) & (late < early / 4)).all()
    np.testing.assert_allclose(result.arrays["inverse_rate"][[0, -1]], 1 / rate[[0, -1]])
    assert (result.summary["fit_points"], result.summary["inv_delta2_fit"]) == (3, None)


def test_without_a_fixed_point_there_is_neither_a_time_nor_a_bound(summary):
    found = summary("convergence-time", inv_delta2_min=0, inv_delta2_max=1, points=2, t_max=5)
    assert (found["escaped"], found["not_escaped"], found["inv_delta2_fit"]) == (0, 0, None)


def test_progress_rises_and_shows_the_points_so_far():
    class Listener(Context):
        def __init__(self):
            self.heard = []

        def report(self, fraction, message="", partial=None):
            if partial:
                self.heard.append((fraction, partial().summary["escaped"]))

    solve(listener := Listener(), **QUICK, m0=0.01, tol=1e-3)
    assert listener.heard == sorted(listener.heard)
    assert {escaped for _, escaped in listener.heard} == {0, 1, 2, 3}


def test_a_failed_flow_is_named_and_the_other_points_are_kept(monkeypatch):
    integrate = flow.integrate

    def failing(model, *args, **options):
        if model.strength(2) < 3:
            raise flow.FlowFailure("the flow stopped", None)
        return integrate(model, *args, **options)

    monkeypatch.setattr(flow, "integrate", failing)
    with pytest.raises(SolverError, match=r"1/Δ2 = 2\.7.*the flow stopped") as failure:
        solve(Context(), **QUICK, m0=0.01, tol=1e-3)
    assert failure.value.partial.summary["escaped"] == 3


@pytest.mark.parametrize(
    ("params", "field"),
    [
        ({"m0": []}, "m0"),
        ({"m0": [1e-3, 0]}, "m0"),
        ({"inv_delta2_min": 3, "inv_delta2_max": 2}, "inv_delta2_max"),
        ({"fit_min": 3, "fit_max": 2}, "fit_max"),
        ({"deltap": "inf", "inv_delta2_min": 0}, "inv_delta2_min"),
    ],
)
def test_bad_input_names_its_field(params, field):
    with pytest.raises(ParameterError) as error:
        SOLVER.resolve(params)
    assert error.value.field == field
