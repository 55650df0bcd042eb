import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import spikescape
from spikescape.plugins.discovery import Plugins
from spikescape.sessions.export import Destination
from spikescape.sessions.paper import install_paper
from spikescape.sessions.report import Report, export_session
from spikescape.sessions.session import Session

RUNS = r"""format = 1

[runs."../=é $a_b$\u001b[2J"]
solver = "toy"
slope = 6

[runs.lines]
solver = "toy"
slope = [3, 9]
"""
ODD = "../=é $a_b$\x1b[2J"
REPORT = """
[[figures.both.panels]]
of = "lines"
hide = "diagonal"
title = "Two lines"
y = { log = true, high = 50 }
[[figures.both.panels]]
of = "lines"
value = "third"
against = "slope"

[tables.thirds]
of = "lines"
columns = ["slope", "third"]

[[stated]]
what = "a third of 9"
value = "2.40"
of = "lines"
where = { slope = "18/2" }
key = "third"
"""


@pytest.fixture(scope="module")
def computed(tmp_path_factory, cli, toy):
    folder = tmp_path_factory.mktemp("computed")
    (folder / "session.toml").write_text(RUNS + REPORT, "utf-8")
    assert "2 done" in cli("compute", folder, "--plugin", toy).stdout
    return folder


@pytest.fixture
def session(computed):
    return shutil.copytree(computed, Path("s"))


def edit(session, old, new):
    text = (session / "session.toml").read_text("utf-8")
    assert old in text
    (session / "session.toml").write_text(text.replace(old, new, 1), "utf-8")


def test_list_and_show_work_without_the_plugin(cli, session, strict_json):
    assert "slope=3,9" in cli("list", session).stdout
    table = pd.read_csv(io.StringIO(cli("list", session, "--csv").stdout))
    assert list(table.third) == [2, 1, 3]
    assert table.words[0].startswith("'=1+1")
    point = strict_json(cli("show", session, "lines", "slope=9", "--json").stdout)
    assert point["summary"]["third"] == 3
    assert "diagonal" in cli("show", session, "lines", "--plot", "line").stdout
    assert "did you mean lines" in cli("show", session, "line", status=2).stderr


def test_a_folder_that_is_no_session_is_left_alone(cli):
    assert "nowhere" in cli("list", "nowhere", status=2).stderr
    assert not Path("nowhere").exists()


def test_compute_does_what_it_can_and_names_the_line_of_what_it_cannot(cli, session, toy, calls):
    edit(session, "slope = 6", "slop = 6")
    edit(session, "[3, 9]", "[3, 9, 12]")
    assert "session.toml:5" in cli("compute", session, "--plugin", toy, status=2).stderr
    assert len(calls()) == 1


def test_export_writes_every_format_inside_its_folder(cli, session, strict_json):
    done = cli("export", session, ODD, "--to", "out", "--format", "png,pdf,svg,csv,json,npz")
    written = [Path(line) for line in done.stdout.splitlines()]
    assert sorted(written) == sorted(Path("out").iterdir())
    files = {path.name.removeprefix("é_a_b_2J"): path for path in written}
    assert set(files) == {
        *("-line.png", "-line.pdf", "-line.svg", "-summary.csv", "-summary.json"),
        *(".csv", "-grid.csv", ".json", ".npz"),
    }
    assert list(pd.read_csv(files[".csv"]).y) == [0, 6, 12]
    assert np.loadtxt(files["-grid.csv"], delimiter=",").tolist() == [[1, 2], [3, 4]]
    assert strict_json(files[".json"].read_text())["arrays"]["gap"] == [None]
    with np.load(files[".npz"]) as arrays:
        assert list(arrays["y"]) == [0, 6, 12]


def test_names_that_share_a_file_name_do_not_share_a_file(tmp_path):
    destination = Destination(tmp_path)
    for name in ("a b", "a/b", "A_b"):
        destination.write(name, "csv", name)
    assert [path.read_text() for path in destination.written] == ["a b", "a/b", "A_b"]


def test_an_outdated_result_is_never_given_for_the_current_one(cli, session, toy):
    edit(session, "slope = 6", "slope = 7")
    assert spikescape.load(session, ODD, plugins=toy).results == [None]
    assert cli("show", session, ODD, "--json", "--plugin", toy, status=1).stdout == ""
    done = cli("export", session, "-f", "npz", "--plugin", toy, status=1)
    assert done.stdout.count(".npz") == 2


def test_a_damaged_file_costs_one_run_and_is_named(cli, session):
    damaged = next(session.rglob("*.npz"))
    damaged.write_bytes(damaged.read_bytes()[:100])
    done = cli("export", session, "-f", "npz", status=1)
    assert damaged.name in done.stderr
    assert done.stdout.count(".npz") == 2


def test_prune_deletes_only_what_is_unused_and_only_on_request(cli, session, toy):
    edit(session, "[3, 9]", "[3]")
    unused = cli("prune", session, "--dry-run", "--plugin", toy).stdout
    paths = list(map(Path, unused.splitlines()))
    assert paths and all(path.exists() for path in paths)
    assert cli("prune", session, "--plugin", toy).stdout == unused
    assert not any(path.exists() for path in paths)
    assert [row["status"] for row in spikescape.load(session)] == ["done", "done"]


def test_figures_tables_and_stated_numbers(session):
    with Session(session) as opened:
        overlay, across = (panel.view() for panel in Report(opened).figures[0].panels)
        assert (
            export_session(opened, ["both", "thirds", "stated"], Destination(session), ["svg"])
            == []
        )
    plot, arrays = overlay
    assert (plot.title, plot.y.log, plot.y.high) == ("Two lines", True, 50)
    assert {line.label: arrays[line.y][1] for line in plot.layers} == {"slope=3": 3, "slope=9": 9}
    plot, arrays = across
    assert list(arrays[plot.layers[0].y]) == [1, 3]
    assert "Two lines" in (session / "both.svg").read_text()
    assert (
        session / "thirds.csv"
    ).read_text() == "slope,third,third_stated\n3.0,1.0,\n9.0,3.0,2.4\n"
    assert pd.read_csv(session / "stated.csv").relative_difference[0] == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('title = "Two', 'titel = "Two', "did you mean title"),
        ('hide = "diagonal"', 'hide = "diagonl"', "did you mean diagonal"),
        ('hide = "diagonal"', 'plot = "lime"', "did you mean line"),
        ('hide = "diagonal"', 'labels = ["one"]', "each of the 2 runs"),
        ("high = 50", 'high = "1,5"', "decimals with a point"),
        ('value = "third"', 'value = "thrid"', "did you mean third"),
        ('against = "slope"', 'against = "slop"', "did you mean slope"),
        ('["slope", "third"]', '["slope", "thrid"]', "did you mean third"),
        ('"18/2"', "4", "no run of lines has"),
        ('key = "third"', 'key = "thrid"', "did you mean third"),
    ],
)
def test_a_mistake_in_a_report_is_named_with_its_line(session, toy, old, new, problem):
    edit(session, old, new)
    line = (RUNS + REPORT).partition(old)[0].count("\n") + 1
    with (
        Session(session, Plugins([toy])) as opened,
        pytest.raises(spikescape.SessionError, match=f"session.toml:{line}: .*{problem}"),
    ):
        Report(opened).write(Destination(session), ["svg"])


def test_paper_never_replaces_a_users_work(cli, session):
    before = (session / "session.toml").read_bytes()
    assert "another session" in cli("paper", session, status=2).stderr
    assert (session / "session.toml").read_bytes() == before

    Path("fig1.pdf").write_text("mine")
    assert "new folder" in cli("paper", ".", status=2).stderr
    assert Path("fig1.pdf").read_text() == "mine"


def test_paper_makes_an_edited_copy_as_it_stands(cli):
    install_paper(folder := Path("paper"))
    file = folder / "session.toml"
    heading = file.read_text("utf-8").splitlines()[0]
    runs = (RUNS + REPORT).replace('"toy"', '"state-evolution"\ndeltap = inf')
    edited = f"{heading}\n{runs}".replace("slope", "inv_delta2").replace('hide = "diagonal"', "")
    file.write_text(edited := edited.replace('"third"', '"m_final"'), "utf-8")
    stated, ours = cli("paper", folder).stdout.splitlines()[-1].split()[:2]
    assert (stated, float(ours)) == ("2.40", pytest.approx((8 / 9) ** 0.5))
    assert file.read_text("utf-8") == edited
    assert {"both.png", "both.pdf", "thirds.csv"} < {path.name for path in folder.iterdir()}
