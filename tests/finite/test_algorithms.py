from math import factorial, sqrt

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import null_space

from spikescape.solvers.finite.gradient_flow import runge_kutta_step
from spikescape.solvers.finite.instance import generate
from spikescape.solvers.finite.randomness import Purpose, stream
from spikescape.solvers.model import Model


def start_of(instance, m0, seed=0):
    return instance.start(m0, stream(seed, Purpose.ALGORITHM))


@pytest.fixture
def dense_force(dense):
    """The B of (25) without its Onsager term, from dense tensors."""

    def of(instance):
        n = instance.n
        tensors = {k: dense(tensor.entries, n, k) for k, tensor in instance.tensors.items()}

        def force(x):
            total = 0
            for k, contracted in tensors.items():
                for _ in range(k - 1):
                    contracted = contracted @ x
                scale = sqrt(factorial(k - 1)) / n ** ((k - 1) / 2) / factorial(k - 1)
                total = total + scale * instance.model.strength(k) * contracted
            return total

        return force

    return of


@pytest.mark.parametrize("temperature", [0, 0.4, 1])
@pytest.mark.parametrize("p", [3, 4])
def test_amp_is_the_printed_iteration(amp, dense_force, p, temperature):
    n, delta2, deltap, m0 = 20, 0.4, 0.7, 0.36
    instance = generate(Model.of({2: 1 / delta2, p: 1 / deltap}), n, seed=0)
    force, scale = dense_force(instance), temperature or 1
    x = 0.6 * start_of(instance, 0.6) if temperature else start_of(instance, m0)
    previous, sigma, overlaps = 0 * x, 0, [m0]
    for _ in range(8):
        r = sigma / scale**2 * (1 / delta2 + (p - 1) / deltap * (x @ previous / n) ** (p - 2))
        b = force(x) / scale - r * previous
        sigma = 2 / (1 + sqrt(1 + 4 * b @ b / n)) if temperature else 1 / sqrt(b @ b / n)
        previous, x = x, sigma * b
        overlaps.append(x @ instance.signal / n)
    model = {"p": p, "delta2": delta2, "deltap": deltap}
    result = amp(n=n, m0=m0, temperature=temperature, max_iterations=8, **model)
    assert result.arrays["estimate"] == pytest.approx(x, abs=1e-11)
    assert result.arrays["m"] == pytest.approx(overlaps, abs=1e-11)
    assert result.summary["mse_final"] == pytest.approx(np.mean((x - instance.signal) ** 2))
    assert (result.summary["converged"], result.summary["iterations"]) == (False, 8)


def test_a_fixed_point_of_ml_amp_is_the_stationary_point_that_descent_finds(
    amp, descent, dense_force
):
    given = {"n": 100, "inv_delta2": 3, "m0": 0.4, "tol": 1e-10, "eigenvalues": 1}
    passed, descended = amp(**given), descent(**given)
    x = passed.arrays["estimate"]
    force = dense_force(generate(Model.of({2: 3, 3: 1}), 100, seed=0))(x)
    assert force == pytest.approx((force @ x / 100) * x, abs=1e-8)
    assert descended.arrays["estimate"] == pytest.approx(x, abs=1e-7)
    for result in (passed, descended):
        assert result.summary["converged"]
        assert result.summary["end_point"] == "minimum"


def test_hot_amp_converges_to_zero_but_a_tiny_start_is_not_taken_for_zero(amp):
    hot = amp(n=60, temperature=8)
    assert hot.summary["converged"]
    assert np.abs(hot.arrays["estimate"]).max() < 1e-7
    # The estimate shrinks at first, as 1/√Δ2 < T, and then its part along the signal takes over.
    escaping = amp(n=200, deltap="inf", inv_delta2=9, temperature=4, m0=1e-60)
    assert escaping.summary["converged"]
    assert abs(escaping.summary["m_final"]) > 0.6


@pytest.mark.parametrize("tol", [1e-4, 1e-6, 1e-9])
def test_the_error_of_gradient_flow_is_about_tol(descent, dense_force, tol):
    instance = generate(Model.of({2: 2.7, 3: 1}), 40, seed=0)
    force = dense_force(instance)
    result = descent(n=40, m0=0.1, t_max=4, tol=tol, points=3)
    exact = solve_ivp(
        lambda _, x: force(x) - (force(x) @ x / (x @ x)) * x,
        (0, 4),
        start_of(instance, 0.1),
        "DOP853",
        t_eval=result.arrays["t"],
        rtol=1e-13,
        atol=1e-13,
    ).y
    assert np.std(result.arrays["estimate"] - exact[:, -1]) < 3 * tol
    assert result.arrays["m"] == pytest.approx(instance.signal @ exact / 40, abs=3 * tol)
    assert not result.summary["converged"]


def test_a_runge_kutta_step_is_of_fifth_order():
    instance = generate(Model.of({2: 2.7, 3: 1}), 20, seed=0)

    def after(steps):
        point = instance.at(start_of(instance, None))
        for _ in range(steps):
            point, _ = runge_kutta_step(instance, point, 1 / steps)
        return point.x

    coarse, fine = (np.linalg.norm(after(steps) - after(512)) for steps in (32, 64))
    assert np.log2(coarse / fine) == pytest.approx(5, abs=0.5)


@pytest.mark.parametrize("inv_delta2", [1e-3, 4, 1e6])
def test_on_a_matrix_alone_descent_finds_the_top_eigenvector(descent, dense, inv_delta2):
    given = {"n": 30, "deltap": "inf", "inv_delta2": inv_delta2, "t_max": 1e6, "tol": 1e-9}
    result = descent(**given, eigenvalues=100, keep_instance=True)
    values, vectors = np.linalg.eigh(dense(result.arrays["Y"], 30, 2) * inv_delta2 / sqrt(30))
    assert result.summary["converged"]
    assert abs(vectors[:, -1] @ result.arrays["estimate"]) == pytest.approx(sqrt(30), rel=1e-12)
    assert result.summary["loss_final"] == pytest.approx(-values[-1] / 2, rel=1e-12)
    assert result.arrays["hessian"] == pytest.approx(values[-1] - values[-2::-1], rel=1e-9)
    assert np.all(np.diff(result.arrays["loss"]) <= 1e-14 * values[-1])


def test_eigenvalues_are_the_curvatures_of_the_loss_along_the_sphere(descent):
    n, h = 9, 1e-5
    result = descent(n=n, p=4, channels={3: 2}, t_max=0.3, eigenvalues=3)
    instance, x = generate(Model.of({2: 2.7, 3: 0.5, 4: 1}), n, 0), result.arrays["estimate"]
    tangents = null_space(x[None]).T
    slopes = [instance.at(x - h * v).velocity - instance.at(x + h * v).velocity for v in tangents]
    expected = np.linalg.eigvalsh(tangents @ np.transpose(slopes) / (2 * h))
    assert result.arrays["hessian"] == pytest.approx(expected[:3], abs=1e-7)
    assert result.summary["end_point"] == "not stationary"


def test_a_saddle_is_told_from_a_minimum(descent, tmp_path):
    matrix = np.random.default_rng(0).normal(size=(12, 12))
    matrix = np.triu(matrix, 1) + np.triu(matrix, 1).T
    for rank, kind in ((-1, "minimum"), (-2, "saddle")):
        np.savez(tmp_path / "y.npz", Y=matrix, signal=np.linalg.eigh(matrix)[1][:, rank])
        summary = descent(data=tmp_path / "y.npz", m0=1, eigenvalues=1).summary
        assert (summary["converged"], summary["end_point"]) == (True, kind)


def test_without_noise_langevin_tends_to_gradient_flow_at_second_order(descent):
    given = {"n": 20, "m0": 0.3, "t_max": 1, "points": 1}
    flow = descent(**given, tol=1e-10).arrays["estimate"]
    coarse, fine = (
        np.std(descent(**given, temperature=1e-9, dt=dt).arrays["estimate"] - flow)
        for dt in (1 / 20, 1 / 40)
    )
    assert np.log2(coarse / fine) == pytest.approx(2, abs=0.3)


def test_langevin_samples_the_gibbs_measure(descent):
    """At N = 3 the measure is an integral over an ordinary sphere."""
    given = {"n": 3, "inv_delta2": 1, "deltap": 0.3, "temperature": 0.6, "keep_instance": True}
    arrays = descent(**given, t_max=1500, points=5000).arrays
    x = np.random.default_rng(0).normal(size=(3, 500_000))
    a, b, c = x / np.sqrt(np.mean(x**2, axis=0))
    loss = -arrays["Y"] @ [a * b, a * c, b * c] / sqrt(3) - arrays["T"] * a * b * c * sqrt(2) / 0.9
    gibbs = np.average(loss / 3, weights=np.exp(-loss / 0.6))
    sampled = np.trapezoid(arrays["loss"], arrays["t"]) / 1500
    assert sampled == pytest.approx(gibbs, abs=4 * arrays["loss"].std() / sqrt(1500))


@pytest.mark.parametrize("inv_delta2", [5, 1e5])
def test_cold_langevin_holds_half_of_t_in_each_direction(descent, inv_delta2):
    """Equipartition, with steps that follow the stiffness of the instance."""
    given = {"n": 100, "inv_delta2": inv_delta2, "m0": 0.7, "t_max": 400 / inv_delta2}
    bottom = descent(**given).summary["loss_final"]
    result = descent(**given, temperature=1e-3, points=1000)
    excess = result.arrays["loss"][result.arrays["t"] > 20 / inv_delta2] - bottom
    assert excess.mean() == pytest.approx(1e-3 / 2 * 99 / 100, rel=0.03)
    assert not result.summary["converged"]


def test_langevin_without_a_force_is_diffusion_on_the_sphere(descent):
    given = {"n": 10, "inv_delta2": 1e-9, "deltap": "inf", "temperature": 2, "m0": 1}
    arrays = descent(**given, t_max=1, points=4, seeds=300).arrays
    error = arrays["m"] - np.exp(-2 * 0.9 * arrays["t"])
    assert np.all(np.abs(error) <= 4 * arrays["m_spread"] / sqrt(300) + 1e-12)
