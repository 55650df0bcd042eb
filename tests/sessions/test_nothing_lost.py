"""Real processes that are killed, run out of room, or write all at once."""

import os
import shutil

import numpy as np

from spikescape.sessions import board
from spikescape.sessions.compute import compute
from spikescape.sessions.execute import run

SAVE_UNTIL_KILLED = """
import itertools, random, signal
from spikescape.plugins import Context
from spikescape.sessions import store
from spikescape.sessions.execute import solve
from spikescape.sessions.jobs import Outcome
from spikescape.sessions.results import Packed

session = Session(folder, plugins)
runs = session.add("toy", {"x": "100:1099:1000", "n": 2000}).runs

def save_result(trial, step):  # some results are new, and some are written over
    run = runs[5 * trial + step % 5]
    output = Packed.of(solve(plugins, run.job, Context()))
    store.save(session.folder / "results", run.job, Outcome("done", output))
    return run.key

def save_edit(trial, step):
    return session.add("toy", {}, name=f"edit.{trial}.{step}").name

def seconds(save):
    started = time.monotonic()
    os.write(1, f"{save(0, 0)} ".encode())
    return min(time.monotonic() - started, 0.02)

(session.folder / "results").mkdir()
random.seed(0)
for save, trials in ((save_result, 200), (save_edit, 50)):
    span = 2 * min(seconds(save) for _ in range(3))
    for trial in range(trials):
        ready, tell = os.pipe()
        if (child := os.fork()) == 0:
            for step in itertools.count():
                os.write(1, f"{save(trial, step)} ".encode())
                if step == 0:
                    os.write(tell, b".")
        os.close(tell)
        os.read(ready, 1)
        os.close(ready)
        time.sleep(random.uniform(0, span))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
"""


def test_kills_in_the_middle_of_200_saves_and_50_edits(start_python, reopen):
    saver = start_python(SAVE_UNTIL_KILLED, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
    confirmed = set(saver.communicate()[0].split())
    assert saver.returncode == 0
    assert len(confirmed) >= 250
    session = reopen()
    found = set(session.entries)
    for each in session.entries["toy"].runs:
        assert session.state(each).status in ("done", "new")
        if result := session.result(each):
            assert np.array_equal(result.arrays["y"], each.params["x"] * np.linspace(0, 1, 2000))
            found.add(each.key)
    assert confirmed <= found


def test_three_scripts_and_an_editor_write_at_once(
    session, start_python, reopen, statuses, wait_for
):
    app = """
with Session(folder, plugins) as session:
    for i in range(8):
        entry = session.add("toy", {{"x": i}}, name="clash", note="{0}" + str(i))
        session.submit(session.update(entry.name, {{"n": {1}}}).runs)
    assert compute(session).failed == 0, [session.state(run)[:2] for run in session.runs()]
"""
    sweep = "with Session(folder, plugins) as s: compute(s, s.add('toy', {'x': '0:7:8'}).runs)"
    writers = [start_python(code) for code in (app.format("a", 5), app.format("b", 6), sweep)]
    wait_for(lambda: "clash" in session.file.read_text())
    with session.file.open("a") as file:
        file.write("# by hand\n")
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    again = reopen()
    notes = {entry.note: entry.given.get("n") for entry in again.entries.values()}
    assert notes == {"": None} | {
        f"{who}{i}": n for who, n in (("a", 5), ("b", 6)) for i in range(8)
    }
    assert set(statuses(again)) == {"done"}
    assert session.file.read_text().count("# by hand") == 1


def test_a_full_disk_loses_nothing_and_says_so(session, start_python, statuses):
    session.keep(run(session.plugins, "toy", {"x": 2}))
    session.add("toy", {"n": [100_000, 3]})
    before = session.file.read_text()
    output, _ = start_python("""
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))  # writes past this size fail
with Session(folder, plugins) as session:
    compute(session, jobs=1)
    try:
        session.add("toy", {}, note="long" * 20_000)
    except ValueError as error:
        print(error)
""").communicate()
    assert output == f"cannot write to {session.folder}: File too large\n"
    assert session.file.read_text() == before
    assert statuses(session) == ["done", "failed", "done"]
    assert session.state(session.runs()[1]).message.endswith("results: File too large")
    assert not list(session.folder.rglob("*.unfinished"))
    assert compute(session, jobs=1).done == 3


def test_a_result_that_cannot_be_filed_is_kept_elsewhere(
    session, gates, statuses, wait_for, tmp_path, monkeypatch
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(board.tempfile, "tempdir", None)
    session.submit(session.add("toy", {"gate": 1}).runs)
    results = (session.folder / "results").rename(tmp_path / "away")
    gates.open(1)
    wait_for(lambda: statuses(session) == ["failed"])
    (rescued,) = tmp_path.glob("spikescape-unsaved-*")
    assert str(rescued) in session.state(session.runs()[0]).message
    shutil.copytree(rescued, results.rename(session.folder / "results"), dirs_exist_ok=True)
    assert statuses(session) == ["done"]


def test_a_read_only_session_opens_and_refuses_changes(session, start_python):
    session.keep(run(session.plugins, "toy", {"x": 2}))
    session.add("toy", {"x": 3})
    paths = [session.folder, *session.folder.rglob("*")]
    for path in paths:
        path.chmod(path.stat().st_mode & ~0o222)
    output, _ = start_python("""
if os.getuid() == 0:  # give up root's power to ignore permissions
    import ctypes
    ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)())
with Session(folder, plugins) as session:
    done, new = session.runs()
    print(session.result(done).summary["square"], compute(session, [done]).skipped)
    assert session.add("toy", done.entry.given, reuse=True) is done.entry
    for change in (lambda: session.remove("toy"), lambda: compute(session), session.prune):
        try:
            change()
        except ValueError as error:
            print(error)
""").communicate()
    assert output == "4.0 1\n" + f"cannot write to {session.folder}: Permission denied\n" * 3
    assert {session.folder, *session.folder.rglob("*")} == set(paths)
    for path in paths:
        path.chmod(path.stat().st_mode | 0o200)
