import numpy as np
import pytest

from spikescape.solvers.model import Model
from spikescape.solvers.spinodals import tricritical_point

M = np.r_[np.geomspace(1e-6, 3e-4, 20), np.sin(np.linspace(0, np.pi / 2, 4001))[1:-1]]
M = M.astype(np.longdouble)


def beside(x, share=1e-6):
    return x - share * max(x - 1, 0.1), x + share * max(x - 1, 0.1)


def highest(f, low, high):
    """The maximum of f: the best of a grid, then zoomed."""
    for _ in range(4):
        m = np.linspace(low, high, 61, dtype=np.longdouble)
        best = f(m).argmax()
        low, high = m[max(best - 1, 0)], m[min(best + 1, 60)]
    return f(m).max()


@pytest.mark.parametrize(
    ("p", "deltap", "band"),
    [
        (3, 1000, 0.012),
        (3, 0.5, 0.15),
        (3, 0.001, 0.062),
        (3, 1e-5, 0.0225),
        (5, 2, 0.2),
        (30, 1000, 0.05),
    ],
)
def test_landscape_thresholds_against_the_printed_complexity(p, deltap, band, printed, summary):
    found = summary("spinodals", p=p, deltap=deltap)

    def signs(name, height):
        return [np.sign(height(printed(p, deltap, x))) for x in beside(found[f"inv_delta2_{name}"])]

    assert signs("trivial_at_zero", lambda model: model.complexity(0)) == [1, -1]
    assert signs("trivial", lambda model: highest(model.complexity, -band, 0)) == [1, -1]
    if x := found["inv_delta2_disconnected"]:
        peak = summary("kac-rice", p=p, deltap=deltap, inv_delta2=x)["m_informative"]
        depth = signs(
            "disconnected", lambda model: highest(lambda m: -model.complexity(m), 0, peak)
        )
        assert depth == [-1, 1]


def test_the_regime_changes_at_the_landscape_thresholds(random_tensors, summary):
    for tensors in random_tensors(24, seed=4):
        found = summary("spinodals", **tensors)

        def around(name, key, share=1e-6, tensors=tensors, found=found):
            sides = beside(found[f"inv_delta2_{name}"], share)
            return [summary("kac-rice", **tensors, inv_delta2=x, points=11)[key] for x in sides]

        assert around("trivial", "regime") == ["disconnected", "trivial"]
        assert [bands is None for bands in around("last_band", "bands", 1e-4)] == [False, True]
        if found["inv_delta2_disconnected"] is None:
            assert summary("kac-rice", **tensors, inv_delta2=0)["regime"] == "disconnected"
        else:
            assert around("disconnected", "regime") == ["connected", "disconnected"]


def test_algorithmic_thresholds_against_a_dense_scan(random_tensors, printed, summary):
    for tensors in random_tensors(30, seed=5):
        found = {
            k.removeprefix("inv_delta2_"): x for k, x in summary("spinodals", **tensors).items()
        }

        def sides(name, f, tensors=tensors, found=found):
            return [f(printed(**tensors, inv_delta2=x)) for x in beside(found[name], 1e-4)]

        def grows(model):
            return model.step(M, 1, 0)[0] > M

        def entropy(model):
            return np.log1p(-M) + M + model.q(M)

        assert sides("ml_amp", lambda model: model.step(1e-12, 1, 0)[0] > 1e-12) == [False, True]
        assert sides("gradient_flow", lambda model: model.d2q(0) ** 2 > model.q2) == [False, True]
        if found["dynamical_spinodal"] is None:
            below = printed(**tensors, inv_delta2=0).step(M, 1, 0)[0] > M
            assert below.any() or sides("ml_amp", lambda model: grows(model).any()) == [False, True]
        elif abs(found["dynamical_spinodal"] - found["ml_amp"]) > 1e-3:
            assert sides("dynamical_spinodal", lambda o: np.diff(grows(o)).sum() >= 2) == [
                False,
                True,
            ]
        if found["hybrid"] and found["hybrid"] > found["ml_amp"] * 1.001:
            assert sides("hybrid", lambda model: np.diff(grows(model)).sum()) == [3, 1]
        if found["bayes_it"] is None:
            assert entropy(printed(**tensors)).max() > 0
        else:
            assert sides("bayes_it", lambda model: entropy(model).max() > 0) == [False, True]


@pytest.mark.parametrize("p", [4, 6, 30])
def test_bayes_optimal_hybrid_thresholds_against_the_free_entropy(p, printed, summary):
    deltap = {4: 0.28, 6: 0.11, 30: 0.008}[p]
    found = summary("spinodals", p=p, deltap=deltap)

    def peaks(x):
        entropy = np.log1p(-M) + M + printed(p, deltap, x).q(M)
        return entropy[1:-1][(entropy[1:-1] > entropy[:-2]) & (entropy[1:-1] > entropy[2:])]

    assert [peaks(x).argmax() for x in beside(found["inv_delta2_bayes_jump"], 1e-3)] == [0, 1]
    assert [len(peaks(x)) for x in beside(found["inv_delta2_bayes_amp"], 1e-3)] == [2, 1]


@pytest.mark.parametrize(
    ("p", "channels"), [(4, {}), (5, {}), (30, {}), (6, {3: 20}), (4, {7: 5}), (3, {8: 0.15})]
)
def test_the_tricritical_point_is_a_triple_root(p, channels, summary):
    found = summary("spinodals", p=p, channels=channels)
    gain = np.polynomial.Polynomial([1 / found["tricritical_delta2"]])
    for k, delta in {p: found["tricritical_deltap"], **channels}.items():
        gain += np.polynomial.Polynomial.basis(k - 2) / delta
    excess = gain**2 * np.polynomial.Polynomial([1, 0, -1]) - gain(1)
    candidates = np.append(excess.deriv(2).roots().real, 0)
    assert min(abs(excess(m)) + abs(excess.deriv()(m)) for m in candidates if m >= 0) < 1e-8


@pytest.mark.parametrize("p", [4, 5, 12, 100])
def test_the_search_for_a_tricritical_point_finds_the_closed_form(p):
    faint = Model.of({p + 1: 1e-12})
    assert tricritical_point(p, faint) == pytest.approx(tricritical_point(p, Model(())), rel=1e-9)


def test_what_does_not_exist_is_absent(summary):
    def absent(**params):
        return {
            k.removeprefix("inv_delta2_")
            for k, x in summary("spinodals", **params).items()
            if x is None
        }

    never_for_three = {"hybrid", "bayes_jump", "tricritical_delta2", "tricritical_deltap"}
    assert absent(p=3, deltap=0.5) == never_for_three
    strong = {"disconnected", "dynamical_spinodal", "bayes_it", "bayes_spinodal"}
    assert absent(p=3, deltap=0.01) == never_for_three | strong
    assert "dynamical_spinodal" in absent(p=4, deltap=4 / 3 + 1e-9)
    assert "dynamical_spinodal" not in absent(p=4, deltap=4 / 3 - 1e-9)
    assert {"dynamical_spinodal", "hybrid"} <= absent(p=6, deltap=0.3072 + 1e-9)
    assert not {"dynamical_spinodal", "hybrid"} & absent(p=6, deltap=0.3072 - 1e-9)


def test_a_matrix_alone_is_the_limit_of_a_faint_tensor(summary):
    alone, faint = summary("spinodals", deltap="inf"), summary("spinodals", deltap=1e9)
    assert alone.keys() == faint.keys()
    for name, x in alone.items():
        assert x is None or (x == 1 and faint[name] == pytest.approx(1, abs=1e-7))


@pytest.mark.parametrize(
    ("p", "deltap", "x", "bayes", "ml_amp", "flow", "regime"),
    [
        (3, 1, 0.5, "impossible", "impossible", False, "connected"),
        (3, 0.4, 0.9, "hard", "hard", False, "disconnected"),
        (3, 1, 1.8, "easy", "easy", False, "disconnected"),
        (3, 1, 2.3, "easy", "easy", True, "disconnected"),
        (3, 1, 2.7, "easy", "easy", True, "trivial"),
        (6, 0.2, 2.85, "easy", "hybrid", False, "disconnected"),
        (3, 0.1, 0, "hard", "hard", False, "disconnected"),
    ],
)
def test_the_phase_in_words(p, deltap, x, bayes, ml_amp, flow, regime, summary):
    found = summary("spinodals", p=p, deltap=deltap, inv_delta2=x)
    keys = "phase", "ml_amp_phase", "gradient_flow_succeeds", "regime"
    assert [found[key] for key in keys] == [bayes, ml_amp, flow, regime]
    assert found["verdict"].lower().startswith(bayes)
