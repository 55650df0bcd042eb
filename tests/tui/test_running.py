from pathlib import Path

import pytest

from spikescape.plugins.discovery import Plugins
from spikescape.plugins.render.look import Look
from spikescape.sessions.results import Progress
from spikescape.sessions.session import Session
from spikescape.tui.app import SpikescapeApp
from spikescape.tui.places import open_session
from spikescape.tui.top_bar import QueueClock


async def test_a_queue_shows_progress_grows_its_plot_and_stops(visit, gate):
    async with visit('[runs.wait]\nsolver = "gated"\norder = [1, 2]\n') as user:
        await user.press("G", "enter", "r", "j")
        await user.sees("compiling the kernels", "1 running, 1 queued")
        gate.write_text("3")
        await user.sees("running 30%", "The climb (partial)", "8┤")
        gate.write_text("9")
        await user.sees("running 90%", "80┤", " left")
        await user.press("s")
        await user.sees("■ cancelled")
        gate.write_text("10")
        await user.until(lambda: user.table[-1][:3] == ["2", "✓", "done"])
        await user.press("r")
        await user.sees("2/2 done")


async def test_a_failed_run_shows_its_cause_and_its_log(visit):
    async with visit(size=(80, 24)) as user:
        await user.press("G", "i")
        await user.sees("✗ failed", "last words", "[/tmp/a]")
        assert "the step fell below 1e-12" in user.prose
        assert all(line.isprintable() for line in user.lines)


async def test_results_open_without_their_plugin(visit, demo):
    async with visit(app=SpikescapeApp(Session(demo), Look())) as user:
        await user.sees("A damped wave", "0.6065307")
        await user.press("e")
        await user.sees("solver: ")


async def test_a_damaged_result_is_named_and_the_others_still_show(visit, demo, app_on_demo):
    app = app_on_demo()
    key = app.browser.bench.session.entries["scan"].runs[0].key
    next(demo.rglob(f"{key}.npz")).write_bytes(b"rubbish")
    async with visit(app=app) as user:
        await user.press("j", "j")
        await user.sees("1/3 damaged", "rate=2  ⠤⠤⠤ 3", key[:8])


def test_time_left_follows_the_pace_of_the_queue():
    clock, waiting = QueueClock(), dict.fromkeys("abcd")
    assert clock.update(waiting, now=100) == (0, None)
    halfway = {"b": Progress(0.5, seconds_left=5), "c": None, "d": None}
    assert clock.update(halfway, now=115) == (1.5 / 4, pytest.approx(25))
    assert clock.update({"d": Progress(0.5, seconds_left=7)}, now=135) == (3.5 / 4, 7)


async def test_the_first_start_runs_the_starters_and_offers_the_paper(visit, monkeypatch):
    session, first_start = open_session(None, Plugins())
    assert first_start and session.problems() == []
    async with visit(app=SpikescapeApp(session, Look(), first_start=True), size=(80, 24)) as user:
        await user.sees("P opens the figures of the paper", "✓ done in", "m_final")
        await user.until(lambda: not user.app.browser.bench.catalogue.active)
        assert {row.status for row in user.app.browser.bench.catalogue.rows.values()} == {"done"}
        overlap = user.app.browser.plot.figure
        m = overlap.arrays[overlap.plot.layers[0].y]
        assert m[0] == pytest.approx(1e-10) and m[-1] > 0.5
        monkeypatch.setattr(Session, "submit", lambda _, runs, jobs: asked.extend(runs))
        asked = []
        await user.press("P")
        await user.sees("fig1")
        await user.until(lambda: len(asked) == len(user.app.browser.bench.session.runs()))
    assert not open_session(None, Plugins())[1]


async def test_a_broken_plugin_file_is_named_at_the_start(visit):
    Path("faulty.py").write_text("raise RuntimeError('no such luck')")
    app = SpikescapeApp(Session("demo", Plugins(["faulty.py"])), Look())
    async with visit(app=app) as user:
        await user.sees("faulty.py", "luck")
