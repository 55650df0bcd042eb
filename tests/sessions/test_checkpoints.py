import numpy as np
import psutil
import pytest

from spikescape.sessions import checkpoints
from spikescape.sessions.checkpoints import Checkpoints
from spikescape.sessions.compute import compute
from spikescape.sessions.execute import run


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

    monkeypatch.setattr(checkpoints, "time", clock := Clock())
    return clock


def state(step):
    return lambda: {"step": np.array(step)}


def test_an_interrupted_run_resumes_and_a_longer_one_extends(session, statuses, wait_for):
    session.submit(endless := session.add("count", {"steps": 10**6}).runs, jobs=1)
    wait_for(lambda: list(session.folder.glob("checkpoints/*.npz")))
    session.cancel(endless)
    wait_for(lambda: statuses(session) == ["cancelled"])
    (saved,) = session.folder.glob("checkpoints/*.npz")
    reached = int(np.load(saved)["step"])

    asked = [{"steps": reached + 60}, {"steps": reached + 61}, {"seed": 1}]
    runs = [session.add("count", given).runs[0] for given in asked]
    compute(session, runs, jobs=1)
    assert [session.state(run).summary["start"] for run in runs] == [reached, reached + 60, 0]
    assert session.prune() == []


def test_the_flow_resumes_after_a_kill_and_extends_to_agree_with_an_unbroken_run(
    session, statuses, wait_for
):
    def reached():
        """The time of the checkpoint, if there is one."""
        files = session.folder.glob("checkpoints/*.npz")
        return max((float(file.stem.partition("_")[2]) for file in files), default=0)

    def finish(entry, t_max):
        """The result, and the first time that the run reported."""
        (each,) = session.update(entry.name, {"t_max": t_max}).runs
        times = []
        compute(session, on_progress=lambda tally: times.extend(_times_in(tally)))
        return session.result(each), min(times, default=t_max)

    given = {"inv_delta2": 1, "m0": 1e-3, "waiting_times": [100]}
    entry = session.add("gradient-flow", given | {"t_max": 1e9})
    session.submit(entry.runs)
    wait_for(reached, seconds=120)
    (runner,) = [p for p in psutil.Process().children() if str(session.folder) in str(p.cmdline())]
    (worker,) = runner.children()
    worker.kill()
    wait_for(lambda: statuses(session) == ["interrupted"])

    for _ in range(2):  # from the interrupted run, then from the finished one
        start = reached()
        result, first_report = finish(entry, 1.2 * start)
        assert first_report > 0.99 * start
    unbroken = run(session.plugins, "gradient-flow", result.params)
    # Rounding moves the steps a little, so compare at the times that do not depend on them.
    for clock, names in {"t": "m mu energy c_t0", "t_tw100": "c_tw100 chi_tw100"}.items():
        times = result.arrays[clock], unbroken.arrays[clock]
        shared, ours, theirs = np.intersect1d(*times, return_indices=True)
        assert len(shared) > 400
        for name in names.split():
            expected = pytest.approx(unbroken.arrays[name][theirs], abs=result.params["tol"])
            assert result.arrays[name][ours] == expected


def _times_in(tally):
    messages = [progress.message for _, progress in tally.running]
    return [float(text.removeprefix("t = ")) for text in messages if text.startswith("t = ")]


def test_a_shorter_run_never_replaces_a_further_state(tmp_path, clock):
    longer, shorter = Checkpoints(tmp_path, "family"), Checkpoints(tmp_path, "family")
    clock.now += 10
    longer.offer(state(9), 9, final=False)
    longer.offer(state(100), 100, final=True)
    shorter.offer(state(20), 20, final=True)
    assert Checkpoints(tmp_path, "family").load()["step"] == 100
    assert len(list(tmp_path.glob("*.npz"))) == 1
    assert Checkpoints(tmp_path, "other").load() is None


@pytest.mark.parametrize(("cost", "fewest"), [(0.01, 55), (5.0, 20)])
def test_saving_takes_a_small_share_of_a_run(tmp_path, clock, cost, fewest):
    saver, saves = Checkpoints(tmp_path, "family"), []

    def slow_state():
        clock.now += cost
        saves.append(clock.now)
        return {}

    while clock.now < 3600:
        clock.now += 1
        saver.offer(slow_state, clock.now, final=False)
    assert fewest <= len(saves) <= 0.04 * 3600 / cost


def test_a_quick_run_saves_nothing(tmp_path, clock):
    Checkpoints(tmp_path, "family").offer(state(1), 1, final=True)
    assert not list(tmp_path.iterdir())


def test_a_damaged_checkpoint_means_starting_again(tmp_path, clock, capsys):
    saver = Checkpoints(tmp_path, "family")
    clock.now += 10
    saver.offer(state(100), 100, final=True)
    (file,) = tmp_path.glob("*.npz")
    file.write_bytes(file.read_bytes().replace(b"d\x00\x00\x00", b"e\x00\x00\x00"))
    assert saver.load() is None
    assert str(file) in capsys.readouterr().err
    clock.now += 10
    saver.offer(state(5), 5, final=True)
    assert saver.load()["step"] == 5
