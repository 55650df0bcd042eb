import random
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from spikescape.plugins import Axis, Line, Output, Plot, Real, Solver
from spikescape.plugins.discovery import Plugins
from spikescape.plugins.render.figure import figure_files
from spikescape.plugins.testing import check_solver
from spikescape.reference import reference_page


def pass_their_tests(project):
    line = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", project / "tests"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)


def test_a_new_plugin_installs_passes_its_test_and_sweeps(cli, install, tmp_path, monkeypatch):
    cli("new-plugin", "my-q")
    project = tmp_path / "spikescape-my-q"
    pass_their_tests(project)
    monkeypatch.setenv("PYTHONPATH", str(install(project, tmp_path)))
    assert re.search("^my-q +The polynomial", cli("solvers").stdout, re.MULTILINE)
    table = cli("sweep", "my-q", "p=4", "inv_delta2=1,2").stdout.splitlines()
    assert [line.split()[:2] for line in table[1:]] == [["1", "0.75"], ["2", "1.25"]]


def test_new_plugin_overwrites_nothing_and_refuses_bad_names(cli):
    Path("spikescape-mine").mkdir()
    assert "spikescape-mine" in cli("new-plugin", "mine", status=2).stderr
    assert "lower-case" in cli("new-plugin", "../up", status=2).stderr
    assert "taken" in cli("new-plugin", "kac-rice", status=2).stderr
    assert [path.name for path in Path().rglob("*")] == ["spikescape-mine"]


def test_the_example_installs_and_runs(cli, install, root, tmp_path, monkeypatch, strict_json):
    project = root / "examples/spectral"
    monkeypatch.setenv("PYTHONPATH", str(install(project, tmp_path)))
    pass_their_tests(project)
    summary = strict_json(cli("run", "spectral", "inv_delta2=9", "--json").stdout)["summary"]
    assert summary["m"] == pytest.approx((8 / 9) ** 0.5, abs=0.02)


def test_a_file_that_crashes_on_import_is_named_once_and_spares_other_solvers(cli):
    Path("crash.py").write_text("import ctypes; ctypes.string_at(0)")
    for solver, status, start in (("state-evolution", 0, "Warning"), ("mine", 2, "Error")):
        (line,) = cli("run", solver, "--plugin", "crash.py", status=status).stderr.splitlines()
        assert line.startswith(start) and "crash.py failed to load" in line


def test_the_tutorial_is_the_example(root):
    example = (root / "examples/spectral/spikescape_spectral.py").read_text("utf-8")
    assert example in (root / "docs/plugins.md").read_text("utf-8")


def test_the_reference_is_current(root):
    assert (root / "docs/reference.md").read_text("utf-8") == reference_page()


SMALL = {"t_max": 30, "n": 40, "points": 11}


@pytest.mark.parametrize("solver", Plugins().solvers().values(), ids=lambda solver: solver.name)
def test_a_built_in_solver_keeps_the_contract_and_can_be_drawn(solver):
    small = {p.name: SMALL[p.name] for p in solver.parameters if p.name in SMALL}
    output = check_solver(solver, **small)
    views = [(plot, output.arrays) for plot in output.plots]
    assert views[0][0].title.split()[0] in figure_files(views, ["svg"])["svg"].decode()


def reports(*arguments):
    return lambda params, context: context.report(*arguments) or Output({"a": 1})


SOUND = Solver("sound", "1", "", [Real("x", 1, "")], reports(0.5), key_results=["a"])
NO_SUCH_ARRAY = Plot("p", "", Axis(""), Axis(""), (Line("x", "y"),))


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"parameters": [Real("x", 2, "", high=1)]}, "bad declaration: x"),
        ({"parameters": [Real("jobs", 2, "")]}, "bad declaration: .*jobs"),
        ({"solve": lambda *_: {"a": 1}}, "not an Output"),
        ({"solve": lambda *_: Output({"a": float("nan")})}, "NaN"),
        ({"solve": lambda *_: Output({"a": 1}, {}, [NO_SUCH_ARRAY])}, "not one of the arrays"),
        ({"solve": lambda *_: Output({"b": 1})}, "key result a"),
        ({"solve": lambda *_: Output({"a": random.random()})}, "a differs"),
        ({"solve": reports(50)}, "progress"),
        ({"solve": reports(0.5, "", lambda: None)}, "partial result"),
    ],
)
def test_the_check_finds_a_breach(change, problem):
    assert check_solver(SOUND).summary == {"a": 1}
    with pytest.raises(AssertionError, match=problem):
        check_solver(replace(SOUND, **change))
