import gc
import io
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import spikescape


def test_csv_loads_into_pandas_and_holds_the_exact_result(cli):
    words = ["sweep", "state-evolution", "deltap=inf", "inv_delta2=2:8:3:log", "p=3,4", "--csv"]
    done = cli(*words)
    table = pd.read_csv(io.StringIO(done.stdout))
    assert list(table.inv_delta2) == [2, 2, 4, 4, 8, 8]
    assert list(table.m_final) == pytest.approx(np.sqrt(1 - 1 / table.inv_delta2), abs=1e-12)
    assert done.stderr == ""


def test_a_failed_point_shows_in_the_table_and_the_status(cli, toy, strict_json):
    done = cli("sweep", "toy", "mode=raises,fine,prints", "--json", "--plugin", toy, status=1)
    rows = strict_json(done.stdout)
    assert [row["status"] for row in rows] == ["failed", "done", "done"]
    assert [row["third"] for row in rows] == [None, 1 / 3, 1 / 3]
    assert "1 of 3 runs" in done.stderr and "oops" in done.stderr


def test_an_invalid_point_adds_no_columns_and_names_no_temporary_file(cli):
    done = cli("sweep", "state-evolution", "deltap=inf", "inv_delta2=0,2", status=1)
    heading, invalid, _ = done.stdout.splitlines()
    assert heading.split()[:2] == ["inv_delta2", "m_final"]
    assert re.search("invalid +deltap: takes a finite value", invalid)


def test_a_wider_sweep_computes_only_what_is_new(cli, toy, calls):
    spikescape.sweep("toy", slope=np.array([3, 6]), session="s", plugins=toy)
    done = cli("sweep", "toy", "slope=3:9:3", "--session", "s", "--plugin", toy)
    assert done.stdout.split() == "slope third status 3 1 done 6 2 done 9 3 done".split()  # noqa: SIM905
    assert len(calls()) == 3


def test_python_gives_rows_and_arrays_and_leaves_nothing_behind(toy):
    table = spikescape.sweep("toy", slope=[3, 6], mode=["fine", "gives-up"], plugins=[toy])
    assert list(pd.DataFrame(table).status) == ["done", "failed", "done", "failed"]
    assert [r and r.arrays["y"][-1] for r in table.results] == [6, None, 12, None]
    assert pickle.loads(pickle.dumps(table)) == table
    folder = table.session.folder
    del table
    gc.collect()
    assert not folder.exists()


def test_an_iterator_serves_as_a_list():
    table = spikescape.sweep("gradient-flow", t_max=iter([3, 4]), waiting_times=map(float, "12"))
    assert [(row["t_max"], row["waiting_times"]) for row in table] == [(3, "1,2"), (4, "1,2")]


def test_a_point_is_picked_by_its_value_as_the_table_shows_it(cli, toy, strict_json):
    table = cli("sweep", "toy", "slope=1:2:4", "--session", "s", "--plugin", toy).stdout
    shown = table.splitlines()[2].split()[0]
    picked = strict_json(cli("show", "s", "toy", f"slope={shown}", "--json").stdout)
    assert (shown, picked["params"]["slope"]) == ("1.3333333", 4 / 3)
    assert "no run" in cli("show", "s", "toy", "slope=1.33", status=2).stderr


def test_a_name_keeps_its_meaning():
    first = spikescape.run("state-evolution", p=4, session="s", name="mine")
    before = Path("s/session.toml").read_text()
    assert spikescape.run("state-evolution", p=4.0, session="s", name="mine").key == first.key
    with pytest.raises(spikescape.ParameterError, match="taken"):
        spikescape.run("state-evolution", p=5, session="s", name="mine")
    assert Path("s/session.toml").read_text().strip() == before.strip()


def test_a_long_sweep_logs_its_progress_when_there_is_no_terminal(toy, monkeypatch, capsys):
    monkeypatch.setattr("spikescape.progress.LOG_INTERVAL", 0)
    spikescape.sweep("toy", slope=[3, 6], plugins=toy)
    assert re.match(r"\d of 2 runs +\d+% ", capsys.readouterr().err)


@pytest.mark.parametrize("session", [None, "s"])
def test_a_failed_run_raises_and_keeps_its_part(toy, session):
    with pytest.raises(spikescape.SolverError, match="tolerance") as caught:
        spikescape.run("toy", mode="gives-up", plugins=toy, session=session)
    assert list(caught.value.partial.arrays["y"]) == [0, 1, 2]


@pytest.mark.parametrize("bad", [{"p": "3:4:3"}, {"deltap": "1:2:10000000"}, {"jobs": 0}])
def test_a_bad_sweep_is_refused_before_anything_is_saved(bad):
    with pytest.raises(spikescape.ParameterError) as caught:
        spikescape.sweep("state-evolution", session="s", **bad)
    assert caught.value.field in bad
    assert not Path("s").exists()
