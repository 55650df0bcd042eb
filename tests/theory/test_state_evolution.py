import math

import numpy as np
import pytest

import spikescape
from spikescape.plugins import ParameterError
from spikescape.solvers.fixed_points import outermost_fixed_point
from spikescape.solvers.model import Model


def test_random_runs_follow_the_printed_iteration_to_its_end(random_tensors, printed):
    rng = np.random.default_rng(2)
    for tensors in random_tensors(60):
        x = rng.choice([0, 10 ** rng.uniform(-3, 3), rng.uniform(1, 4)])
        temperature = rng.choice([0, 1, rng.uniform(0.01, 2)])
        m0 = rng.choice([0, 1, 1e-100, rng.uniform(-1, 1), -1e-6])
        model = printed(**tensors, inv_delta2=x)
        result = spikescape.run(
            "state-evolution", **tensors, inv_delta2=x, m0=m0, temperature=temperature
        )
        m, q = result.arrays["m"], result.arrays["q"]
        assert (m[0], q[0]) == (m0, abs(m0) if temperature else 1)
        following = model.step(m[:-1], q[:-1], temperature)
        np.testing.assert_allclose(following, (m[1:], q[1:]), rtol=1e-10, atol=1e-300)
        fixed = result.arrays["fixed_m"], result.arrays["fixed_q"]
        np.testing.assert_allclose(model.step(*fixed, temperature), fixed, atol=1e-10)

        end = result.summary["m_final"], result.summary["q_final"]
        state = np.longdouble(m[-1]), np.longdouble(q[-1])
        for _ in range(300 if result.summary["iterations"] is not None else 30_000):
            state = model.step(*state, temperature)
        assert end == pytest.approx(state, abs=1e-9)


def test_no_fixed_point_is_missed(random_tensors, printed):
    rng = np.random.default_rng(3)
    m = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 20_000))
    for tensors in random_tensors(30):
        x = rng.uniform(0.5, 2) * (1 + tensors["deltap"] ** -0.5)
        motion = np.sign(printed(**tensors, inv_delta2=x).step(m, 1, 0)[0] - m)
        found = spikescape.run("state-evolution", **tensors, inv_delta2=x, max_iterations=1)
        crossings = m[1:][motion[1:] != motion[:-1]]
        np.testing.assert_allclose(found.arrays["fixed_m"], crossings, atol=2e-4)


@pytest.mark.parametrize("temperature", [0, 0.5, 1])
def test_multipliers_are_those_of_the_printed_iteration(temperature, printed):
    model = printed(3, 0.3, 1.2)
    arrays = spikescape.run(
        "state-evolution", p=3, deltap=0.3, inv_delta2=1.2, temperature=temperature
    ).arrays
    assert len(arrays["fixed_m"]) >= 3
    for m, q, multiplier in zip(
        *(arrays[f"fixed_{k}"] for k in ("m", "q", "multiplier")), strict=True
    ):
        nudged = model.step(m + np.array([1e-8, 0]), q + np.array([0, 1e-8]), temperature)
        jacobian = np.array((np.array(nudged) - [[m], [q]]) / 1e-8, float)
        expected = np.abs(np.linalg.eigvals(jacobian)).max() if temperature else abs(jacobian[0, 0])
        assert multiplier == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("temperature", [0, 0.3])
@pytest.mark.parametrize("m0", [1e-100, -1e-100])
def test_the_end_is_right_where_the_iteration_crawls(m0, temperature, summary):
    """For a matrix alone, m² = (1 − T/x)(1 − 1/x) above x = 1."""
    common = {"deltap": "inf", "m0": m0, "temperature": temperature}
    above = summary("state-evolution", inv_delta2=1 + 1e-8, **common)
    exact = math.sqrt((1 - temperature / (1 + 1e-8)) * (1 - 1 / (1 + 1e-8)))
    assert above["m_final"] == pytest.approx(math.copysign(exact, m0), abs=1e-11)
    assert above["iterations"] is None
    assert summary("state-evolution", inv_delta2=1 - 1e-8, **common)["m_final"] == 0


def test_exactly_at_the_threshold_the_next_order_decides(summary):
    at = {"deltap": 0.5, "inv_delta2": 2, "m0": 1e-3}
    assert summary("state-evolution", p=3, **at)["m_final"] > 0.8
    stuck = summary("state-evolution", p=6, **at)
    assert (stuck["m_final"], stuck["outcome"]) == (0, "marginal fixed point")
    assert summary("state-evolution", p=3, **at | {"m0": -1e-3})["m_final"] == 0


def test_zero_overlap_stays_zero(summary):
    found = summary("state-evolution", m0=0)
    assert (found["m_final"], found["mse_final"], found["outcome"]) == (
        0,
        2,
        "unstable fixed point",
    )


def test_a_cycle_is_not_taken_for_a_fixed_point():
    result = spikescape.run("state-evolution", p=3, deltap=1 / 990, inv_delta2=1000, m0=-0.5)
    assert (result.summary["m_final"], result.summary["outcome"]) == (None, "never settles")
    assert np.ptp(result.arrays["m"][-20:]) > 0.1


def test_the_negative_fixed_point_of_a_strong_odd_tensor_has_positive_gain():
    m = outermost_fixed_point(Model.of({2: 20, 3: 100}), -1)
    assert (20 + 100 * m) * math.sqrt(1 - m * m) == pytest.approx(math.sqrt(120))
    assert outermost_fixed_point(Model.of({2: 5, 3: 100}), -1) is None


def test_a_norm_below_the_overlap_is_refused(summary):
    with pytest.raises(ParameterError, match="q0"):
        summary("state-evolution", m0=0.5, q0=0.2, temperature=1)
