"""Every corner of the allowed parameters gives a result, with no numerical warning."""

from itertools import product

import numpy as np
import pytest

import spikescape

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("p", [3, 4, 29, 100])
def test_single_points(p, summary):
    for deltap, x in product((1e-6, 1e-3, 1e3, 1e9, np.inf), (0, 1e-9, 1, 1e6)):
        if x == 0 and deltap == np.inf:
            continue
        model = {"p": p, "deltap": deltap, "inv_delta2": x}
        landscape, found = (
            summary("kac-rice", **model, at_m=-0.999999),
            summary("spinodals", **model),
        )
        informed = summary("state-evolution", **model, m0=1, max_iterations=5)
        assert informed["m_final"] == (landscape["m_informative"] or 0)
        assert (found["ml_amp_phase"] == "impossible") == (informed["m_final"] == 0)
        order = [found[f"inv_delta2_{name}"] for name in ("ml_amp", "gradient_flow", "trivial")]
        assert np.diff([1, *order]).min() > -1e-7
        warm = summary("state-evolution", **model, m0=0.5, temperature=0.5, max_iterations=5)
        assert warm["m_final"] ** 2 <= warm["q_final"] < 1


@pytest.mark.parametrize("p", [3, 4, 29, 100])
def test_ranges(p):
    lines = spikescape.run("phase-diagram", p=p, deltap_min=1e-6, deltap_max=1e9, points=31).arrays
    assert (np.diff(lines["trivial"]) < 1e-7).all()
    for deltap in 1e-6, 1e9, np.inf:
        errors = spikescape.run("error-curve", p=p, deltap=deltap, points=9, flow_points=0).arrays
        assert (np.diff(errors["mse_bayes"]) <= 0).all()
        assert (errors["mse_bayes"] <= errors["mse_ml_amp_informed"]).all()
