import re

import numpy as np
import pytest

import spikescape
from spikescape.plugins import ParameterError

MODELS = [{"p": 3}, {"p": 4}, {"p": 6}, {"p": 30}, {"p": 4, "channels": {30: 0.012}}]


def diagram(model):
    return spikescape.run("phase-diagram", **model, deltap_min=1e-3, deltap_max=1e3, points=41)


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_lines_and_regions_agree_with_single_points(model, summary):
    arrays, rng = diagram(model).arrays, np.random.default_rng(6)
    for row in rng.choice(len(arrays["deltap"]), 10, replace=False):
        deltap = arrays["deltap"][row]
        for x in rng.uniform(0, 1.6), arrays["ml_amp"][row] * rng.uniform(0.9, 1.1):
            found = summary("spinodals", **model, deltap=deltap, inv_delta2=x)
            covering = [
                re.sub(r"(_\d+)?_low$", "", name)
                for name in arrays
                if name.endswith("_low") and arrays[name][row] < x < arrays[name[:-3] + "high"][row]
            ]
            ml_amp = f"ml_amp_{found['ml_amp_phase']}".replace("ml_amp_hybrid", "hybrid")
            assert sorted(covering) == sorted([found["phase"], ml_amp])
        if deltap != found["tricritical_deltap"]:
            lines = {k: x for k, x in found.items() if k.startswith("inv_delta2_")}
            drawn = [arrays[k.removeprefix("inv_delta2_")][row] for k in lines]
            np.testing.assert_allclose(drawn, np.array(list(lines.values()), float), atol=1e-8)


@pytest.mark.parametrize("p", [4, 6, 30])
def test_lines_run_into_the_points_where_they_end(p):
    result = diagram({"p": p})
    arrays, found = result.arrays, result.summary
    for name in ("dynamical_spinodal", "hybrid") if p > 4 else ("dynamical_spinodal",):
        last = np.flatnonzero(~np.isnan(arrays[name]))[-1]
        assert arrays["deltap"][last] == found["tricritical_deltap"]
        assert arrays[name][last] == pytest.approx(1 / found["tricritical_delta2"], abs=1e-9)
    for name in ("dynamical_spinodal", "disconnected", "bayes_it"):
        assert 0 < np.nanmin(arrays[name]) < 1e-3 * np.nanmax(arrays[name])
    jump = arrays["bayes_jump"][~np.isnan(arrays["bayes_jump"])]
    assert (jump[0], jump[-1]) == pytest.approx((1, np.nanmax(arrays["hard_edge"])), rel=1e-3)


def test_axes_name_their_parameters_so_that_a_cursor_can_start_runs():
    for plot in spikescape.run("phase-diagram", points=5).plots:
        assert (plot.x.parameter, plot.y.parameter) == ("deltap", "inv_delta2")


def test_an_empty_range_is_refused():
    with pytest.raises(ParameterError, match="deltap_max"):
        spikescape.run("phase-diagram", deltap_min=2, deltap_max=1)
