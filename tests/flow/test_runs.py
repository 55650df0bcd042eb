import numba
import numpy as np
import pytest

import spikescape
from spikescape.plugins import Context, ParameterError, SolverError
from spikescape.plugins.builtin.gradient_flow import spikescape_solvers
from spikescape.solvers.flow import FlowFailure, history, integrate, panel, stepper
from spikescape.solvers.model import Model

EASY = Model.of({2: 2.7, 3: 1})
[SOLVER] = spikescape_solvers()


def run(**params):
    return spikescape.run("gradient-flow", **params)


def solve(context, **params):
    return SOLVER.solve(SOLVER.arguments(SOLVER.resolve(params)), context)


def present(summary):
    return {key: value for key, value in summary.items() if value is not None}


class Keeper(Context):
    """Keeps the last checkpoint and every report, and interrupts after `steps` of them."""

    def __init__(self, steps=None, state=None):
        self.steps, self.state, self.partials = steps, state, []

    def report(self, fraction, message="", partial=None):
        if len(self.partials) == self.steps:
            raise KeyboardInterrupt
        if partial:
            self.partials.append(partial())

    def save_checkpoint(self, state, *, reached=0.0, final=False):
        self.state = {name: np.array(array) for name, array in state().items()}

    def load_checkpoint(self):
        return self.state


@pytest.mark.parametrize("strengths", [{2: 2.7, 3: 1}, {2: 3}, {2: 1e3, 4: 1e3}])
@pytest.mark.parametrize("m0", [1e-3, -1e-3])
def test_the_plateau_is_the_fixed_point_and_costs_nothing(strengths, m0):
    model = Model.of({**strengths, 2: 2 * strengths[2]})
    long, longer = (integrate(model, m0, t_max) for t_max in (1e5, 1e12))
    assert longer.m_final == pytest.approx(longer.m_star, abs=1e-8)
    assert longer.m_star * m0 > 0
    assert longer.stepper.nodes == long.stepper.nodes


def test_t_c_is_zero_or_absent_where_it_should_be():
    assert run(m0=0.9, t_max=1).summary["t_c"] == 0
    assert run(m0=1e-10, t_max=123.5).summary["t_c"] is None
    assert run(m0=0, t_max=10).summary["t_c"] is None
    assert run(inv_delta2=0.5, m0=1, t_max=10).summary["t_c"] is None  # there is no m*


@pytest.mark.parametrize("m0", [1e-3, 0.9])
def test_stopping_at_the_escape(m0):
    summary = run(m0=m0, stop_at_escape=True).summary
    assert summary["t_final"] == summary["t_c"] == run(m0=m0).summary["t_c"]
    assert summary["m_final"] == pytest.approx(max(m0, summary["m_star"] / 2), abs=1e-12)


@pytest.mark.parametrize("t_max", [1e-9, 0.7, 1e9])
def test_curves_fill_linear_and_logarithmic_axes(t_max):
    result = run(m0=1e-3, t_max=t_max)
    t = result.arrays["t"]
    assert (t[0], t[-1], result.arrays["m"][0]) == (0, t_max, 1e-3)
    assert 0 < np.diff(t).min() <= np.diff(t).max() < t_max / 300
    assert np.max(t[2:] / t[1:-1]) <= 2.01
    assert all(np.isfinite(array).all() for array in result.arrays.values())


def test_a_last_step_of_almost_nothing():
    end = integrate(EASY, 0.1, 10).stepper.curves.ends[5]
    at, after = (integrate(EASY, 0.1, t).sample([t]) for t in (end, np.nextafter(end, 20)))
    assert np.array(after[:5]) == pytest.approx(np.array(at[:5]), abs=1e-9)


def test_aging_curves_and_the_growth_exponent():
    result = run(m0=1e-10, t_max=100, waiting_times=[10, 1, 10 + 1e-9])
    arrays = result.arrays
    assert [arrays[f"{key}_tw10"][0] for key in ("t", "ratio", "c", "chi")] == [10, 1, 1, 0]
    assert {"aging", "response", "growth"} <= {plot.name for plot in result.plots}
    t, m = arrays["t"][1:], arrays["m"][1:]
    slope = np.gradient(np.log(m), np.log(t))
    assert arrays["growth_exponent"][2:-1] == pytest.approx(slope[1:-1], abs=0.01, rel=0.01)
    with pytest.raises(ParameterError, match="waiting_times: takes times below t_max"):
        run(t_max=10, waiting_times=[10])


@pytest.mark.parametrize("params", [{"m0": 1e-30}, {"m0": 0, "waiting_times": [2]}])
def test_resumed_and_extended_runs_equal_an_unbroken_one(params):
    whole = Keeper()
    unbroken = solve(whole, t_max=500, **params)
    interrupted, shorter = Keeper(steps=20), Keeper()
    with pytest.raises(KeyboardInterrupt):
        solve(interrupted, t_max=500, **params)
    short = solve(shorter, t_max=50, **params)
    for earlier in (interrupted, shorter):
        later = Keeper(state=earlier.state)
        resumed = solve(later, t_max=500, **params)
        assert present(resumed.summary) == pytest.approx(present(unbroken.summary), rel=1e-12)
        assert len(later.partials) < len(whole.partials) - 15
    assert solve(Keeper(state=whole.state), t_max=50, **params).summary == short.summary


def test_a_flow_is_the_same_on_any_number_of_threads(monkeypatch):
    whole = integrate(EASY, 1e-30, 1e3).sample()
    monkeypatch.setattr(panel, "WORTH_THREADS", 60)
    samples = []
    for threads in (1, 3):
        monkeypatch.setattr(numba, "get_num_threads", lambda threads=threads: threads)
        samples.append(np.array(integrate(EASY, 1e-30, 1e3).sample(whole.t)[:5]))
    assert np.array_equal(*samples)
    assert samples[0] == pytest.approx(np.array(whole[:5]), abs=1e-8)


def test_partial_curves_grow():
    keeper = Keeper()
    solve(keeper, t_max=20)
    ends = [partial.arrays["t"][-1] for partial in keeper.partials]
    assert ends == sorted(set(ends))
    assert ends[-1] == 20


def test_running_out_of_memory_keeps_what_was_computed(monkeypatch):
    monkeypatch.setattr(history, "available_bytes", lambda: 1_000_000)
    monkeypatch.setattr(history, "ALWAYS_FITS", 500_000)
    with pytest.raises(SolverError, match="outgrow the memory") as failure:
        solve(Context(), delta2="inf", m0=0, t_max=1e6)
    partial = failure.value.partial
    assert 100 < partial.summary["t_final"] < 1e6
    reached = run(delta2="inf", m0=0, t_max=partial.summary["t_final"]).summary
    assert partial.summary["energy_final"] == pytest.approx(reached["energy_final"], abs=1e-7)


def test_a_tolerance_that_cannot_be_met_fails():
    with pytest.raises(FlowFailure, match="no step size meets tol = 1e-17"):
        integrate(EASY, 0.1, 100, 1e-17)


def test_a_solve_that_keeps_diverging_ends_the_run(monkeypatch):
    solve_panel = stepper.solve_panel

    def only_small_steps(state, step, *rest):
        return solve_panel(state, step, *rest) if step.derivative[0, 1] > 200 else None

    monkeypatch.setattr(stepper, "solve_panel", only_small_steps)
    with pytest.raises(FlowFailure, match="raise tol") as failure:
        integrate(EASY, 0.1, 1e6)
    assert np.isfinite(failure.value.flow.sample().m).all()
