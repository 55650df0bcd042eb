import math
import runpy
from pathlib import Path

import numpy as np
import pytest
import tomli
from scipy.special import ive

import spikescape
from spikescape.solvers.flow import integrate, stepper, tilt
from spikescape.solvers.model import Model

HERE = Path(__file__).parent
CASES = tomli.loads((HERE / "reference.toml").read_text())["case"]
extrapolated = runpy.run_path(HERE / "euler.py")["extrapolated"]
PURE, MATRIX = Model.of({3: 1}), Model.of({2: 1})
CURVES = ("m", "mu", "energy", "c_t0")


def largest_difference(flow, finer):
    exact = finer.sample()
    ours = flow.sample(exact.t)
    pairs = [(getattr(ours, key), getattr(exact, key)) for key in (*CURVES, "c_tw", "chi_tw")]
    return max(np.nanmax(abs(a - b)) / max(1, np.nanmax(abs(b))) for a, b in pairs if b.size)


def matrix_gamma(t):
    """e^(−4t) I₁(4t) / (2t)."""
    return ive(1, 4 * np.maximum(t, 1e-100)) / (2 * np.maximum(t, 1e-100))


def matrix_correlation(t, s):
    return matrix_gamma((t + s) / 2) / np.sqrt(matrix_gamma(t) * matrix_gamma(s))


@pytest.mark.parametrize("case", CASES, ids=lambda case: str(list(case["params"].values())))
def test_reference_values(case):
    summary = spikescape.run("gradient-flow", **case["params"]).summary
    got = {key: summary[key] for key in case["expect"]}
    assert got == pytest.approx(case["expect"], abs=case.get("atol", 0), rel=case.get("rtol", 0))


def test_pure_matrix_follows_the_exact_solution():
    sample = integrate(MATRIX, 0, 1e5, waiting_times=[3, 500]).sample()
    t = sample.t[1:]
    assert sample.c_t0[1:] == pytest.approx(matrix_correlation(t, 0), abs=1e-7)
    assert sample.mu[1:] == pytest.approx(2 * ive(2, 4 * t) / ive(1, 4 * t), abs=2e-7)
    for t_w, c in zip([3, 500], sample.c_tw, strict=True):
        later = sample.t >= t_w
        assert c[later] == pytest.approx(matrix_correlation(sample.t[later], t_w), abs=1e-7)


@pytest.mark.parametrize(
    ("strengths", "m0"),
    [({2: 2.7, 3: 1}, 0.1), ({3: 2}, -0.6), ({2: 0.5, 4: 1, 7: 0.3}, 1), ({2: 1.5}, -0.3)],
)
def test_agrees_with_extrapolated_euler(strengths, m0):
    model = Model.of(strengths)
    last = integrate(model, m0, 2, waiting_times=[1]).sample([2])
    ours = [*(getattr(last, key)[0] for key in CURVES), last.c_tw[0, 0], last.chi_tw[0, 0]]
    assert ours == pytest.approx(extrapolated(model, m0, 2, steps=24, levels=6), abs=1e-7)


def test_order_of_convergence(monkeypatch):
    monkeypatch.setattr(stepper, "ACCEPTED", math.inf)

    def errors(h):
        fixed = stepper.Stepper(MATRIX, 0, 1e-10, np.zeros(0))
        while fixed.t < 4 - h / 2:
            fixed.pace.h = h
            fixed.advance()
        t = np.linspace(0, 4, 401)
        error = abs(fixed.curves.sample(t).c_t0 - matrix_correlation(t, 0))
        return np.array([error[-1], error.max()])

    at_ends, _ = np.log(errors(1 / 2) / errors(1 / 3)) / np.log(3 / 2)
    _, between = np.log2(errors(1 / 8) / errors(1 / 16))
    assert at_ends == pytest.approx(11, abs=0.7)
    assert between == pytest.approx(7, abs=0.7)


@pytest.mark.parametrize(("strengths", "m0"), [({2: 2.7, 3: 1}, 1e-4), ({3: 1, 4: 1}, 0.3)])
def test_tol_is_roughly_the_error(strengths, m0):
    def flow(tol):
        return integrate(Model.of(strengths), m0, 100, tol, waiting_times=[5])

    finest = flow(1e-10)
    for tol in (1e-4, 1e-6, 1e-8):
        assert tol / 100 < largest_difference(flow(tol), finest) < 3 * tol


@pytest.mark.parametrize("seed", range(12))
def test_random_models_agree_with_a_finer_run(seed):
    rng = np.random.default_rng(seed)
    x, y = 10 ** rng.uniform(-3, 3, 2)
    model = Model.of({2: x * (seed % 4 > 0), int(rng.integers(3, 31)): y})
    m0 = rng.choice([-1, 1]) * 10 ** -rng.choice([0, rng.uniform(0, 2), rng.uniform(2, 100)])
    t_max = 30 / model.d2q(1.0) ** 0.5
    flow = integrate(model, m0, t_max)
    assert largest_difference(flow, integrate(model, m0, t_max, 1e-9)) < 3e-7
    sample = flow.sample()
    assert np.all(np.diff(sample.energy) < 2e-7 * max(1, -sample.energy[-1]))
    assert np.all(abs(sample.m) <= 1)


@pytest.mark.parametrize(("x", "t_max"), [(2.7, 125), (2.1, 1370)])
def test_final_values_in_the_steep_part_of_an_escape(x, t_max):
    flows = (integrate(Model.of({2: x, 3: 1}), 1e-10, t_max, tol) for tol in (1e-5, 1e-10))
    ours, finest = (np.array(flow.sample([t_max])[1:5]).ravel() for flow in flows)
    assert 0.05 < finest[0] < 0.75
    assert ours == pytest.approx(finest, abs=1e-5)


def test_exact_properties_of_a_pure_model():
    sample = integrate(Model.of({5: 2}), 0, 200).sample()
    assert sample.mu == pytest.approx(-5 * sample.energy, abs=1e-12)
    assert not sample.m.any()
    short = integrate(Model.of({5: 2}), 0, 1e-6).sample()
    assert short.energy == pytest.approx(-2 * short.t, rel=1e-6)


def test_a_million_time_units():
    flow = integrate(PURE, 0, 1e6)
    excess = flow.sample([1e5, 1e6]).energy + 2 * math.sqrt(2) / 3
    assert np.log10(excess[1] / excess[0]) == pytest.approx(-2 / 3, abs=1e-3)
    assert flow.stepper.nodes < 12 * 1e6 ** (1 / 3)


@pytest.mark.parametrize(("strengths", "m0"), [({2: 1, 3: 1}, 0), ({3: 0.75, 4: 1}, 0)])
def test_two_resolutions_agree_for_mixtures_at_long_times(strengths, m0):
    coarse, fine = (integrate(Model.of(strengths), m0, 5e4, tol) for tol in (1e-7, 1e-8))
    assert largest_difference(coarse, fine) < 2e-7


def test_tilted_growth_agrees_with_resolving_every_e_fold(monkeypatch):
    model = Model.of({2: 4, 3: 1})
    tilted = integrate(model, 1e-30, 1e3)
    monkeypatch.setattr(stepper, "HANDOVER", 0)
    plain = integrate(model, 1e-30, 1e3)
    assert tilted.t_c == pytest.approx(plain.t_c, rel=1e-8)
    t = np.linspace(0, plain.t_c, 50)
    assert tilted.sample(t).m == pytest.approx(plain.sample(t).m, rel=1e-4, abs=0)
    assert tilted.stepper.nodes < plain.stepper.nodes


def test_t_c_grows_as_the_logarithm_of_the_start():
    model = Model.of({2: 6, 3: 1})
    near, far = (integrate(model, m0, 1e3) for m0 in (1e-90, 1e-100))
    slope = (far.t_c - near.t_c) / math.log(1e10)
    assert slope == pytest.approx(1 / tilt.late_growth_rate(model), rel=0.02)
    # Ten times the e-folds, but not ten times the nodes.
    assert far.stepper.nodes < 2 * integrate(model, 1e-10, 1e3).stepper.nodes
