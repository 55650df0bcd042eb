from queue import SimpleQueue

import pytest

from spikescape.sessions import preview as previews
from spikescape.sessions.execute import Reporter
from spikescape.sessions.preview import Preview


@pytest.fixture
def preview(plugins, gates):
    """The preview, and a function that waits for its next final answer."""
    answers = SimpleQueue()

    def answer():
        while not getattr((pair := answers.get(timeout=60))[1], "complete", True):
            pass
        return pair

    preview = Preview(plugins, lambda *pair: answers.put(pair))
    yield preview, answer
    preview.close()


def test_stale_requests_are_dropped_and_the_worker_stays_warm(
    preview, gates, session, monkeypatch, wait_until_gone
):
    monkeypatch.setattr(previews, "PATIENCE", 60)
    preview, answer = preview
    preview.request("toy", {"gate": 1}, "slow")
    worker = gates.worker_of(1)
    with preview._changed:  # the requests come faster than the worker can take them
        for x in range(2, 10):
            preview.request("toy", {"x": x}, x)
    token, result = answer()
    assert (token, result.summary["square"], result.summary["pid"]) == (9, 81, worker)
    (kept,) = session.keep(result).runs
    assert session.state(kept).summary == result.summary
    preview.close()
    wait_until_gone(worker)


def test_bad_input_crashes_and_hangs_do_not_end_the_preview(
    preview, monkeypatch, tmp_path, wait_for
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(previews, "PATIENCE_WHILE_LOADING", 0.1)
    preview, answer = preview
    preview.request("toy", {"x": -1})
    assert str(answer()[1]).startswith("x: takes")
    preview.request("toy", {"mode": "exit"})
    assert "crashed its process" in str(answer()[1])
    preview.request("toy", {"mode": "hang"})
    wait_for((tmp_path / "hung").exists)
    preview.request("toy", {"x": 3})
    assert answer()[1].summary["square"] == 9


def test_time_left_follows_the_pace_even_of_a_resumed_run(monkeypatch):
    now, heard = [0.0], []
    monkeypatch.setattr(
        "spikescape.sessions.execute.time", type("", (), {"monotonic": lambda: now[0]})
    )
    reporter = Reporter(heard.append)
    for now[0], fraction in ((0, None), (15, 0.5), (16, 0.6), (16.001, 0.61), (16.002, None)):
        reporter.report(fraction)
    assert [progress.seconds_left for progress in heard] == [None, None, pytest.approx(4), None]
