import numpy as np
import pytest

from spikescape.plugins import Context, ParameterError
from spikescape.plugins.validation import checked


class Listener(Context):
    def __init__(self):
        self.reports = []

    def report(self, fraction, message="", partial=None):
        if partial:
            self.reports.append((fraction, message, checked(partial())))


@pytest.mark.parametrize("solver", ["amp", "descent"])
def test_curves_grow_as_the_run_goes(request, solver):
    listener = Listener()
    result = request.getfixturevalue(solver)(listener, n=40, inv_delta2=5, m0=0.5)
    fractions, messages, partials = zip(*listener.reports, strict=True)
    assert list(fractions) == sorted(fractions)
    assert fractions[-1] == 1
    for name in ("m", "loss", "gradient_norm"):
        assert f"{name} {result.arrays[name][3]:.4g}" in messages[3]
        assert np.array_equal(partials[3].arrays[name], result.arrays[name][:4])


@pytest.mark.parametrize("solver", ["amp", "descent"])
def test_several_seeds_give_the_mean_and_spread_of_single_runs(request, solver):
    run, given = request.getfixturevalue(solver), {"n": 40, "inv_delta2": 5, "eigenvalues": 2}
    singles = [run(seed=seed, m0=0.5, **given) for seed in (7, 8, 9)]
    together = run(seed=7, seeds=3, m0=0.5, **given)
    finals = [single.summary["m_final"] for single in singles]
    assert len({len(single.arrays["m"]) for single in singles}) > 1
    assert together.summary["m_final"] == pytest.approx(np.mean(finals))
    assert together.summary["m_final_spread"] == pytest.approx(np.std(finals, ddof=1))
    assert together.summary["seeds_converged"] == 3
    assert together.summary["hessian_lowest"] == min(s.summary["hessian_lowest"] for s in singles)
    assert np.array_equal(together.arrays["estimate_by_seed"][2], singles[2].arrays["estimate"])
    data, theory = together.plots[0].layers
    assert (data.spread, theory.y) == ("m_spread", "m_theory")


@pytest.mark.parametrize("m0", [-1, -0.3, 0, 0.2, 1])
def test_a_run_starts_at_exactly_m0(amp, descent, m0):
    for result in (
        amp(n=20, m0=m0, max_iterations=1),
        amp(n=20, m0=m0, max_iterations=1, temperature=1),
        descent(n=20, m0=m0, t_max=0.1, points=1),
    ):
        assert result.arrays["m"][0] == pytest.approx(m0, abs=1e-14)


def test_where_the_sign_cannot_be_known_random_starts_do_not_cancel(amp):
    together = amp(n=20, p=4, inv_delta2=9, seeds=8)
    assert together.summary["m_final"] > 0.85
    for seed in range(8):
        single = amp(n=20, p=4, inv_delta2=9, seed=seed, keep_instance=True)
        overlap = single.arrays["estimate"] @ single.arrays["signal"] / 20
        assert single.summary["m_final"] == pytest.approx(overlap)
    assert amp(n=20, p=4, inv_delta2=9, m0=-0.8).summary["m_final"] < -0.85


def test_the_default_size_suits_the_order(amp):
    assert [amp(p=p, max_iterations=1).summary["n"] for p in (3, 4, 30)] == [200, 71, 34]


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"n": 3, "p": 4}, "n"),
        ({"keep_instance": True, "seeds": 2}, "keep_instance"),
        ({"seeds": 10_000, "points": 10_000}, "seeds"),
        ({"n": 10, "temperature": 1e6, "t_max": 1e4}, "t_max"),
        ({"delta2": "inf", "deltap": "inf"}, "deltap"),
    ],
)
def test_impossible_requests_name_the_field(descent, given, field):
    with pytest.raises(ParameterError) as refusal:
        descent(**given)
    assert refusal.value.field == field


@pytest.mark.parametrize("solver", ["amp", "descent"])
def test_from_a_random_start_the_theory_takes_the_side_of_the_run(request, solver):
    run = request.getfixturevalue(solver)
    results = [run(n=40, inv_delta2=8, seed=seed).arrays for seed in range(6)]
    sides = [(np.sign(arrays["m"][-1]), np.sign(arrays["m_theory"][-1])) for arrays in results]
    assert set(sides) == {(1, 1), (-1, -1)}
