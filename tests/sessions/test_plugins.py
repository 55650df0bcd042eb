"""A plugin that misbehaves harms only its own runs, and is named."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from spikescape.plugins import Axis, Line, Output, ParameterError, Plot, SolverError, guard, probe
from spikescape.plugins.discovery import Plugins
from spikescape.plugins.validation import checked
from spikescape.sessions.compute import compute
from spikescape.sessions.execute import run
from spikescape.sessions.session import Session
from spikescape.sessions.table import tidy_table


@pytest.fixture(params=["installed", "file"])
def plugins_with(request, install, tmp_path):
    def plugins_with(name, source):
        if request.param == "installed":
            install(name, source)
            return Plugins()
        (file := tmp_path / f"{name}.py").write_text(source)
        return Plugins([file])

    return plugins_with


HOOK = "from spikescape.plugins import hookimpl\n@hookimpl\ndef spikescape_solvers(): "


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(1)", "SystemExit"),
        ("import os; os._exit(0)", "crashes the process"),
        ("import ctypes; ctypes.string_at(0)", "crashes the process"),
        ("", "no @hookimpl"),
        (HOOK + "return [42]", "must return Solvers, not int"),
        (HOOK + "import os; os._exit(0)", "crashes the process"),
    ],
)
def test_a_plugin_that_fails_to_load_is_named(install, toy_source, plugins_with, source, cause):
    install("sound", toy_source)
    plugins = plugins_with("broken", source)
    assert run(plugins, "toy", {"x": 3}).summary["square"] == 9
    (problem,) = [problem for problem in plugins.problems() if "broken" in problem]
    assert cause in problem
    with pytest.raises(ParameterError, match=f"broken is not available.*{cause}"):
        plugins.solver("broken")


def test_a_plugin_that_hangs_on_import_is_given_up(plugins_with, monkeypatch):
    monkeypatch.setattr(probe, "PATIENCE", 0.3)
    plugins = plugins_with("sleeper", "import time; time.sleep(600)")
    assert any("sleeper" in text and "did not finish" in text for text in plugins.problems())


def test_a_name_that_is_taken_stays_with_its_owner(install, toy_source, capsys):
    install("aaa", "print('hello')\n" + toy_source.replace('"toy"', '"kac-rice"'))
    install("count", toy_source)
    plugins = Plugins()
    assert plugins.origin("toy") == plugins.origin("count") == "plugin count (package count)"
    assert plugins.is_builtin("kac-rice")
    first, second = (text for text in plugins.problems() if text.startswith("plugin aaa"))
    assert first.endswith("offers kac-rice, but that name is taken by built-in plugin kac-rice")
    assert second.endswith("offers count, but that name is taken by plugin count (package count)")
    assert capsys.readouterr().out == ""


def test_a_bug_in_a_check_costs_one_run(tmp_path, toy_source):
    (file := tmp_path / "buggy.py").write_text(toy_source.replace("== 13:", "== 1 / 0:"))
    with pytest.raises(ParameterError, match="the check of toy raised ZeroDivisionError"):
        run(Plugins([file]), "toy", {})


def test_a_check_that_hangs_is_given_up(plugins_with, toy_source, monkeypatch):
    monkeypatch.setattr(guard, "PATIENCE", 0.1)
    plugins = plugins_with("stuck", toy_source.replace("== 13:", "== 13 and time.sleep(600):"))
    for x in (13, 1):
        with pytest.raises(ParameterError, match="the check of toy did not finish"):
            run(plugins, "toy", {"x": x})
    assert run(plugins, "state-evolution", {}).complete


@pytest.mark.parametrize(
    ("line", "cause"), [("def (", "failed to load: SyntaxError"), ("# more", "has changed")]
)
def test_a_file_edited_in_an_open_session_costs_only_its_runs(tmp_path, toy_source, line, cause):
    (file := tmp_path / "edited.py").write_text(toy_source)
    with Session(tmp_path / "study", Plugins([file]), create=True) as session:
        runs = [session.add(solver, {}).runs[0] for solver in ("toy", "state-evolution")]
        file.write_text(toy_source + line)
        compute(session, jobs=1)
        own, other = map(session.state, runs)
    assert (own.status, other.status) == ("failed", "done")
    assert f"edited.py {cause}" in own.message


def test_listing_solvers_and_opening_sessions_load_no_heavy_library():
    code = (
        "import sys, spikescape.sessions.session as s; s.Plugins().solvers()\n"
        "print(*{'numpy', 'scipy', 'numba', 'tomlkit', 'filelock', 'dask'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_each_misbehaviour_costs_one_point_of_a_sweep(session, capfd):
    expected = {
        "raise": ("failed", "toy_plugin.py raised ZeroDivisionError: by zero"),
        "segfault": ("failed", "toy_plugin.py crashed its process (Segmentation fault"),
        "print": ("done", ""),
        "exit": ("failed", "toy_plugin.py crashed its process (exit status 3)"),
        "rubbish": ("failed", "toy_plugin.py: returned an unusable result"),
        "give-up": ("failed", "the step fell to zero"),
        "refuse": ("invalid", "n: does not fit in memory"),
        "fine": ("done", ""),
    }
    runs = session.add("toy", {"x": 3, "mode": list(expected)}).runs
    tally = compute(session)
    assert (tally.done, tally.failed) == (2, 6)
    for row in tidy_table(session, runs):
        status, message = expected[row["mode"]]
        assert (row["status"], row["square"]) == (status, 9 if status == "done" else None)
        assert message in row["message"]
    assert session.state(runs[0]).log.startswith("about to divide\nTraceback")
    assert "in misbehave" in session.state(runs[1]).log
    partial = session.result(runs[5])
    assert (partial.complete, list(partial.arrays["y"])) == (False, [0, 0.5, 1])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("isolated", [False, True])
def test_a_single_run_raises_what_went_wrong(plugins, isolated):
    with pytest.raises(ParameterError, match=r"^n: does not fit"):
        run(plugins, "toy", {"mode": "refuse"}, isolated=isolated)
    with pytest.raises(SolverError, match="step fell to zero") as failure:
        run(plugins, "toy", {"mode": "give-up"}, isolated=isolated)
    assert len(failure.value.partial.arrays["t"]) == 3


def test_results_outlive_their_plugin_and_opening_runs_no_code(session, statuses):
    session.add("toy", {"inv_x": "1/2, 1/3", "marks": [1, 2], "channels": "4=1"})
    compute(session)
    before = session.result(session.runs()[1])
    session.add("toy", {"x": 7})
    for name in ("toy", "numpy", "sitecustomize", "spikescape"):
        (session.folder / f"{name}.py").write_text("open('ran', 'w'); raise SystemExit")

    with Session(session.folder) as bare:
        assert statuses(bare) == ["done", "done", "invalid"]
        after = bare.result(bare.runs()[1])
        assert (after.summary, after.plots) == (before.summary, before.plots)
        assert list(after.arrays["y"]) == list(before.arrays["y"])
        assert "none called 'toy'" in bare.state(bare.runs()[2]).message
        assert bare.submit(bare.runs()) == bare.prune() == []
    assert compute(session, jobs=1).done == 3
    assert not (session.folder / "ran").exists()


def test_editing_a_plugin_file_outdates_its_results(session, plugins, statuses, tmp_path):
    session.add("toy", {})
    compute(session)
    file = shutil.copy(plugins.files[0], tmp_path / "moved.py")
    assert statuses(Session(session.folder, Plugins([file]))) == ["done"]
    file.write_text(file.read_text().replace("x * x", "x * x * x"))
    assert statuses(Session(session.folder, Plugins([file]))) == ["outdated"]


def plot(*layers):
    return [Plot("p", "", Axis("x"), Axis("y"), layers)]


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (None, "NoneType, not an Output"),
        (Output({"m": np.nan}), "m is NaN"),
        (Output({"m": [1]}), "m is list"),
        (Output({"m": 1j}), "m is complex"),
        (Output({"m": 10**5000}), "64 bits"),
        (Output({}, {"a": np.ma.masked_less([1, 2], 2)}), "a is masked"),
        (Output({1: 1}), "not a name"),
        (Output({}, {"a": [object()]}), "a holds object"),
        (Output({}, {"a": [[1], [1, 2]]}), "different lengths"),
        (Output({}, {"a": np.broadcast_to(0.0, 2**30)}), "limit of 4 GiB"),
        (Output({}, {"a": [1]}, plot(Line("a", "b"))), "'b', which is not one of the arrays"),
        (Output({}, {"a": [1], "b": [1, 2]}, plot(Line("a", "b"))), "as long as a"),
        (Output({}, {"a": [1]}, plot(Line("a", "a", colour="puce"))), "unknown colour"),
        (Output({}, {}, plot() * 2), "same name"),
        (Output({}, {}, None), "not iterable"),
    ],
)
def test_rubbish_is_refused_with_the_cause(output, cause):
    with pytest.raises(SolverError, match=cause):
        checked(output)


def test_numpy_scalars_become_plain_ones():
    summary = {"a": np.float32(0.5), "b": np.int64(2), "c": np.True_, "d": np.array(np.inf)}
    assert repr(checked(Output(summary)).summary) == "{'a': 0.5, 'b': 2, 'c': True, 'd': inf}"
