import numpy as np
import pytest

import spikescape


@pytest.mark.parametrize(
    ("p", "deltap", "low", "high"), [(3, 1.0, 2.4, 3.5), (6, 2.0, 3.0, 5.0), (3, np.inf, 1.5, 3.0)]
)
def test_amp_flow_and_kac_rice_agree_above_the_threshold_of_the_flow(p, deltap, low, high, printed):
    span = {"inv_delta2_min": low, "inv_delta2_max": high, "points": 2, "flow_points": 2}
    arrays = spikescape.run("error-curve", p=p, deltap=deltap, m0=1e-4, **span).arrays
    amp = arrays["mse_ml_amp"][[0, -1]]
    np.testing.assert_allclose(arrays["mse_gradient_flow"], amp, atol=1e-6)
    np.testing.assert_allclose(arrays["mse_kac_rice"][[0, -1]], amp, atol=1e-12)
    for x, error in zip((low, high), amp, strict=True):
        before, peak, after = printed(p, deltap, x).complexity(
            1 - error / 2 + np.array([-1e-6, 0, 1e-6])
        )
        assert before < peak > after and peak == pytest.approx(0, abs=1e-14)
    assert (arrays["mse_bayes"] < arrays["mse_ml_amp"]).all()


@pytest.mark.parametrize(("p", "deltap", "m0"), [(3, 0.4, 1e-10), (6, 0.11, 1e-10), (4, 0.5, 0.5)])
def test_curves_against_brute_force(p, deltap, m0, printed):
    span = {"inv_delta2_min": 0, "inv_delta2_max": 4.4, "points": 30, "flow_points": 0}
    arrays = spikescape.run("error-curve", p=p, deltap=deltap, m0=m0, **span).arrays
    m = np.linspace(0, 1, 20_000, endpoint=False)
    for row in np.flatnonzero(np.isin(arrays["inv_delta2"], np.linspace(0, 4.4, 30))):
        model = printed(p, deltap, arrays["inv_delta2"][row])
        best = m[(np.log1p(-m) + m + model.q(m)).argmax()]
        assert arrays["mse_bayes"][row] == pytest.approx(1 - best, abs=1e-4)
        for name, start in (("mse_ml_amp", m0), ("mse_ml_amp_informed", 1)):
            overlap = np.longdouble(start)
            while (
                abs((following := model.step(overlap, 1, 0)[0]) - overlap) > 1e-13 * overlap + 1e-30
            ):
                overlap = following
            assert arrays[name][row] == pytest.approx(2 * (1 - overlap), abs=1e-8)


def test_between_their_thresholds_amp_succeeds_and_the_flow_does_not():
    span = {"inv_delta2_min": 1.5, "inv_delta2_max": 1.8, "flow_points": 2, "t_max": 200}
    result = spikescape.run("error-curve", p=3, deltap=1, **span)
    x, amp = result.arrays["inv_delta2"], result.arrays["mse_ml_amp"]
    jump = np.diff(amp).argmin()
    assert x[[jump, jump + 1]] == pytest.approx((1 + 5**0.5) / 2, abs=1e-7)
    assert amp[jump] == 2 and amp[-1] < 0.6
    np.testing.assert_allclose(result.arrays["mse_gradient_flow"], 2, atol=1e-4)
    assert result.summary["inv_delta2_first_escape"] is None
