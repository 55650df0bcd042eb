"""Runs in real, detached processes."""

import os
import shutil
import signal
import socket
import time

import psutil
import pytest

from spikescape.sessions import board
from spikescape.sessions.compute import compute
from spikescape.sessions.session import Session
from spikescape.sessions.workers import cores


def test_workers_are_reused_and_share_the_cores(session, monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    runs = session.add("toy", {"x": f"20:30:{4 * cores()}"}).runs
    session.add("toy", {"x": 20}, name="the same again")
    seen = []
    tally = compute(session, on_progress=lambda tally: seen.append(tally.fraction))
    assert (tally.done, tally.skipped, seen[-1]) == (len(runs) + 1, 0, 1)
    summaries = [session.state(run).summary for run in runs]
    assert len({summary["pid"] for summary in summaries}) <= cores()
    assert {summary["threads"] for summary in summaries} == {"1"}

    (alone,) = session.add("toy", {"x": 1}).runs
    assert compute(session).skipped == len(runs) + 1
    assert session.state(alone).summary["threads"] == str(cores())


def test_a_run_streams_and_a_cancelled_one_keeps_its_curve(session, gates, statuses, wait_for):
    first, second, third = session.add("toy", {"x": "1,2,3", "gate": 1}).runs
    session.submit([first, second, third], jobs=1)
    live = wait_for(lambda: (session.refresh(), session.result(first))[1])
    assert (live.complete, list(live.arrays["y"])) == (False, [0, 1])
    wait_for(lambda: (session.refresh(), session.active()[first.key])[1].fraction == 0.5)
    assert statuses(session) == ["running", "queued", "queued"]
    assert session.submit([first, second]) == []

    session.cancel([first, second])
    wait_for(lambda: statuses(session) == ["cancelled", "new", "running"])
    assert list(session.result(first).arrays["y"]) == [0, 1]
    gates.open(1)
    assert compute(session, jobs=1).done == 3
    assert not list(session.folder.glob("results/*.failed.*"))


def test_cancel_ends_a_hung_plugin_and_its_children(session, reopen, wait_for, wait_until_gone):
    session.submit(session.add("toy", {"mode": "hang"}).runs)
    file = session.folder / "hung"
    pids = wait_for(lambda: file.exists() and file.read_text()).split()
    (other := reopen()).cancel(other.runs())
    wait_until_gone(*map(int, pids))


def test_two_submitters_together_keep_within_the_cores(session, reopen, gates, statuses, wait_for):
    session.submit(session.add("toy", {"x": list(range(100, 100 + cores())), "gate": 1}).runs)
    wait_for(lambda: set(statuses(session)) == {"running"})
    with reopen() as other:
        other.submit(other.add("toy", {}).runs)
        (runner,) = other._runners._started.values()
        runner.wait_until_ready()
        assert statuses(other)[-1] == "queued"
        gates.open(1)
        wait_for(lambda: set(statuses(other)) == {"done"})


def test_the_queue_outlives_whoever_filled_it(
    session, start_python, gates, statuses, wait_for, wait_until_gone
):
    session.add("toy", {"x": "1,2,3", "gate": 1})
    terminal = start_python("compute(Session(folder, plugins), jobs=1)", start_new_session=True)
    worker = psutil.Process(gates.worker_of(1))
    runner = worker.ppid()
    os.killpg(terminal.pid, signal.SIGHUP)
    assert terminal.wait() == -signal.SIGHUP
    wait_for(lambda: statuses(session) == ["running", "queued", "queued"])
    gates.open(1)
    wait_for(lambda: statuses(session) == ["done"] * 3)
    wait_until_gone(worker.pid, runner)
    assert not any((session.folder / ".state/runners").iterdir())


def test_ctrl_c_stops_a_sweep_which_then_goes_on(session, start_python, gates, statuses, wait_for):
    session.add("toy", {"gate": "0,1,2"})
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    terminal = start_python(code + "compute(Session(folder, plugins), jobs=1)")
    wait_for(lambda: statuses(session) == ["done", "running", "queued"])
    terminal.send_signal(signal.SIGINT)
    wait_for(lambda: statuses(session) == ["done", "cancelled", "new"])
    gates.open(1)
    gates.open(2)
    tally = compute(session, jobs=1)
    assert (tally.done, tally.skipped) == (3, 1)


def test_a_killed_worker_interrupts_only_its_run(session, gates, statuses, wait_for):
    session.submit(session.add("toy", {"gate": "1,0"}).runs, jobs=1)
    os.kill(gates.worker_of(1), signal.SIGKILL)
    wait_for(lambda: statuses(session) == ["interrupted", "done"])
    assert "SIGKILL" in session.state(session.runs()[0]).message


def test_a_killed_runner_takes_its_workers_along(
    session, gates, statuses, wait_for, wait_until_gone
):
    session.submit(session.add("toy", {"x": "1,2", "gate": 1}).runs, jobs=1)
    worker = psutil.Process(gates.worker_of(1))
    worker.parent().kill()
    wait_until_gone(worker.pid)
    wait_for(lambda: statuses(session) == ["interrupted"] * 2)
    # No process id is on record, so none can be mistaken for a later process.
    state = b"".join(p.read_bytes() for p in session.folder.glob(".state/runners/*/alive"))
    assert state == b""
    gates.open(1)
    assert compute(session, jobs=1).done == 2
    assert len(list((session.folder / ".state/runners").iterdir())) == 1


def test_a_runner_that_dies_as_it_is_handed_a_run_interrupts_it(
    session, gates, statuses, wait_for, monkeypatch
):
    session.submit(session.add("toy", {"gate": 1}).runs)
    runner = psutil.Process(gates.worker_of(1)).parent()
    gates.open(1)
    wait_for(lambda: statuses(session) == ["done"])
    (folder,) = (session.folder / ".state/runners").iterdir()

    def kill_it(*_):
        runner.kill()
        wait_for(lambda: not board.is_alive(folder))

    with monkeypatch.context() as last_moment:
        last_moment.setattr("spikescape.sessions.session.declare", kill_it)
        session.submit(session.add("toy", {"x": 2}).runs)
    assert statuses(session) == ["done", "interrupted"]
    assert compute(session).done == 2


@pytest.mark.parametrize(
    ("host", "silence", "status"),
    [
        ("other-node", 100, "running"),
        ("other-node", -100, "running"),
        ("other-node", board.SILENCE + 60, "interrupted"),
        (socket.gethostname(), 0, "interrupted"),
    ],
)
def test_without_a_lock_only_another_hosts_heartbeat_counts(
    tmp_path, plugins, statuses, host, silence, status
):
    session = Session(tmp_path, plugins, create=True)
    (only,) = session.add("toy", {}).runs
    (runner := tmp_path / f".state/runners/1234@{host}").mkdir(parents=True)
    for name in ("alive", f"{only.key}.job", f"{only.key}.progress"):
        (runner / name).touch()
    os.utime(runner / "alive", (time.time() - silence,) * 2)
    assert statuses(session) == [status]


def test_deleting_a_session_ends_its_runs(session, gates, wait_until_gone):
    session.submit(session.add("toy", {"gate": 1}).runs)
    worker = psutil.Process(gates.worker_of(1))
    runner = worker.ppid()
    doomed = session.folder.rename(session.folder.with_name("doomed"))
    while doomed.exists():  # the runner may be writing into it
        shutil.rmtree(doomed, ignore_errors=True)
    wait_until_gone(worker.pid, runner)


def test_a_session_can_be_moved_even_while_it_runs(session, gates, statuses, wait_for, tmp_path):
    session.submit(session.add("toy", {"x": "1,2", "gate": 1}).runs, jobs=1)
    gates.worker_of(1)
    moved = Session(session.folder.rename(tmp_path / "moved"), session.plugins)
    gates.open(1)
    wait_for(lambda: statuses(moved) == ["done"] * 2)


def test_a_runner_survives_when_another_process_takes_its_first_runs(session, reopen, statuses):
    def overtaken(*how):
        del session._runners.get
        with reopen() as other:
            compute(other)
        return session._runners.get(*how)

    runs = session.add("toy", {"x": 2}).runs
    session._runners.get = overtaken
    assert session.submit(runs) == []
    session.add("toy", {"x": 3})
    compute(session)
    assert statuses(session) == ["done", "done"]
