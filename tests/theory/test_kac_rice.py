import math

import numpy as np
import pytest
from scipy.optimize import minimize

import spikescape


@pytest.mark.parametrize("p", [3, 4, 7, 30, 100])
@pytest.mark.parametrize("deltap", [1e-3, 1, 1e3])
def test_pure_tensor_limit(p, deltap, summary):
    found = summary("kac-rice", p=p, deltap=deltap, delta2="inf")
    assert found["complexity_at_zero"] == pytest.approx(
        math.log(p - 1) / 2 - (p - 2) / p, abs=1e-14
    )
    assert found["energy_threshold"] == pytest.approx(-2 * math.sqrt((p - 1) / deltap) / p)


def test_ground_state_of_the_pure_three_spin_model(summary):
    """Auffinger, Ben Arous and Černý's E₀ ≈ 1.657, at unit variance."""
    found = summary("kac-rice", p=3, deltap=1 / 3, delta2="inf")
    assert found["energy_lowest"] == pytest.approx(-1.657, abs=1e-4)


@pytest.mark.parametrize("m", [-0.6, 0.0, 0.3, 0.85])
def test_complexity_is_the_maximum_of_equation_17_over_both_energies(m, printed, summary):
    p, deltap, x = 3, 1.0, 2.3
    model = printed(p, deltap, x)

    def loss(energies):
        matrix, tensor = energies
        t = 2 * (p * tensor + 2 * matrix) / np.sqrt(model.q2)
        weights = 2 * p * deltap * (tensor - m**p / (2 * p * deltap)) ** 2
        weights += 4 / x * (matrix - x * m * m / 4) ** 2
        return float(weights - model.without_energies(m, t))

    options = {"xatol": 1e-11, "fatol": 1e-14}
    best = minimize(loss, [1.0, 1.0], method="Nelder-Mead", options=options)
    found = summary("kac-rice", p=p, deltap=deltap, inv_delta2=x, at_m=m)
    assert found["complexity_at_m"] == pytest.approx(-best.fun, abs=1e-9)


def test_curves_bands_and_minima_on_random_models(random_tensors, printed):
    rng = np.random.default_rng(1)
    for tensors in random_tensors(24):
        x = rng.choice(
            [0, 10 ** rng.uniform(-3, 3), rng.uniform(1, 2) * (1 + tensors["deltap"] ** -0.5)]
        )
        model = printed(**tensors, inv_delta2=x)
        arrays = spikescape.run("kac-rice", **tensors, inv_delta2=x, points=41).arrays
        m, bands, isolated = arrays["m"], arrays["bands"], arrays["m_isolated"]
        exact = model.complexity(m)
        np.testing.assert_allclose(arrays["complexity"], exact, atol=1e-10, rtol=1e-10)
        critical = model.complexity(m, minima=False)
        np.testing.assert_allclose(arrays["complexity_critical"], critical, atol=1e-10, rtol=1e-10)

        inside = ((bands[:, :1] <= m) & (m <= bands[:, 1:])).any(axis=0)
        clear = np.abs(exact) > 1e-13
        assert np.array_equal(inside[clear], exact[clear] > 0)
        np.testing.assert_allclose(model.complexity(np.r_[bands.ravel(), isolated]), 0, atol=1e-11)


@pytest.mark.parametrize(
    ("params", "m"),
    [
        ({"p": 3, "deltap": 1.0, "inv_delta2": 2.3}, 0.0),
        ({"p": 4, "deltap": 0.5, "inv_delta2": 1.0}, 0.4),
        ({"p": 9, "deltap": 0.1, "inv_delta2": 5.0}, -0.3),
    ],
)
def test_energy_curve_is_equation_17_at_a_fixed_sum_of_energies(params, m, printed):
    model, (p, deltap, x) = printed(**params), params.values()
    result = spikescape.run("kac-rice", **params, at_m=m, points=21)

    def exact(energy, minima):
        def at(t):  # solve 2(ε₂ + εₚ) = −E and (15) for the two energies
            tensor = (t * np.sqrt(model.q2) / 2 + energy) / (p - 2)
            weights = 2 * p * deltap * (tensor - m**p / (2 * p * deltap)) ** 2
            weights += 4 / x * (-energy / 2 - tensor - x * m * m / 4) ** 2
            return model.without_energies(m, t, minima) - weights

        start = np.full_like(energy, 2 if minima else -50, np.longdouble)
        return model.maximum(at, start, start + 100)

    energy, found = result.arrays["energy"], result.summary
    for minima, name in ((True, "energy_complexity"), (False, "energy_complexity_critical")):
        np.testing.assert_allclose(result.arrays[name], exact(energy, minima)[1], atol=1e-11)
    assert result.arrays["energy_complexity"].max() == pytest.approx(found["complexity_at_m"])
    assert exact(np.array([found["energy_threshold"]]), False)[0] == pytest.approx(2, abs=1e-6)
    around_lowest = exact(found["energy_lowest"] + np.array([-1e-8, 1e-8]), True)[1]
    assert around_lowest[0] < 0 < around_lowest[1]


@pytest.mark.parametrize(
    ("x", "regime", "bands", "isolated"),
    [(1.0, "connected", 1, 0), (1.5, "disconnected", 1, 2), (2.0, "trivial", 0, 2)],
)
def test_the_three_regimes_of_figure_2(x, regime, bands, isolated):
    result = spikescape.run("kac-rice", p=4, deltap=4, inv_delta2=x)
    assert result.summary["regime"] == regime
    assert (len(result.arrays["bands"]), len(result.arrays["m_isolated"])) == (bands, isolated)
    assert (result.summary["energy_lowest"] is None) == (regime == "trivial")


def test_a_shallow_dip_separates_bands_and_the_informative_one_is_not_yet_a_point():
    result = spikescape.run("kac-rice", p=3, deltap=4, inv_delta2=1.2043)
    (_, _), (low, high) = result.arrays["bands"]
    assert result.summary["regime"] == "disconnected"
    assert low < result.summary["m_informative"] < high
    assert result.summary["informative_is_isolated"] is False
    assert result.summary["complexity_informative"] > 0


def test_a_band_at_negative_overlap_outlives_trivialization(printed):
    result = spikescape.run("kac-rice", p=3, deltap=0.1, inv_delta2=9)
    assert result.summary["regime"] == "trivial"
    (band,) = result.arrays["bands"]
    assert band.max() < 0 < printed(3, 0.1, 9).complexity(band.mean())


def test_the_highest_complexity_is_found_between_the_points_of_the_curve(printed, summary):
    found = summary("kac-rice", p=3, deltap=1, inv_delta2=2.3, points=11)
    exact = printed(3, 1, 2.3).complexity(np.linspace(-0.1, 0, 2001)).max()
    assert found["complexity_max"] == pytest.approx(exact, abs=1e-10)
    assert found["complexity_max"] > 1.1 * found["complexity_at_zero"]


def test_a_matrix_alone(summary):
    weak, strong = (summary("kac-rice", deltap="inf", inv_delta2=x) for x in (0.5, 4))
    assert (weak["regime"], weak["bands"], weak["m_informative"]) == ("connected", "[0, 0]", None)
    assert strong["regime"] == "trivial"
    assert strong["m_informative"] == pytest.approx(math.sqrt(3) / 2, abs=1e-14)
    assert strong["energy_informative"] == pytest.approx(-(4 + 1) / 2)  # half the top eigenvalue
