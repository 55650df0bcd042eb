"""Results are filed by what they depend on, and only a sound, current one counts."""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tomli

from spikescape.plugins import Output
from spikescape.sessions import store
from spikescape.sessions.compute import compute
from spikescape.sessions.execute import run
from spikescape.sessions.files import SessionError
from spikescape.sessions.jobs import Outcome
from spikescape.sessions.results import Packed
from spikescape.sessions.session import Session
from spikescape.sessions.table import tidy_table

FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.fixture
def keep(session):
    """Compute a toy run in this process, which is quicker than starting a worker."""
    return lambda **given: session.keep(run(session.plugins, "toy", given)).runs[0]


def test_plain_tomli_and_numpy_read_a_result(session):
    (only,) = session.add("toy", {"x": 2}).runs
    compute(session)
    record = tomli.loads((session.folder / f"results/{only.key}.toml").read_text())
    assert (record["params"]["n"], record["summary"]["square"]) == (5, 4)
    assert record["software"]["numpy"] == np.__version__
    with np.load(session.folder / f"results/{only.key}.npz", allow_pickle=False) as arrays:
        assert list(arrays["y"]) == [0, 0.5, 1, 1.5, 2]
    result, direct = session.result(only), run(session.plugins, "toy", {"x": 2})
    assert (list(result.summary), result.plots) == (list(direct.summary), direct.plots)
    assert result.summary["absent"] is None


def test_an_edit_outdates_a_result_and_undoing_it_brings_it_back(session, keep):
    keep(x=2)
    (edited,) = session.update("toy", {"x": 3}).runs
    state = session.state(edited)
    assert (state.status, state.message) == ("outdated", "the result shown is for x = 2")
    assert session.result(edited).params["x"] == 2
    assert "square" not in tidy_table(session, [edited])[0]
    (undone,) = session.update("toy", {"x": None, "inv_x": "1/2"}).runs
    assert session.state(undone).summary["square"] == 4
    assert session.submit([undone]) == []


def test_an_input_file_counts_by_its_content(session, statuses, monkeypatch):
    monkeypatch.chdir(session.folder.parent)
    (data := session.folder / "data.txt").write_text("first")
    assert session.add("toy", {"data": "session/data.txt"}).given == {"data": "data.txt"}
    compute(session)
    data.write_text("second")
    assert statuses(session) == ["outdated"]
    compute(session)
    assert session.state(session.runs()[0]).summary["content"] == "second"
    data.write_text("first")
    assert statuses(session) == ["done"]
    assert session.state(session.runs()[0]).summary["content"] == "first"


def test_an_input_that_changes_under_a_run_gives_no_result(session, gates, statuses, wait_for):
    (data := session.folder / "data.txt").write_text("first")
    session.submit(session.add("toy", {"data": data, "gate": 1}).runs)
    gates.worker_of(1)
    data.write_text("second")
    gates.open(1)
    wait_for(lambda: (session.refresh(), not session.active())[1])
    data.write_text("first")
    assert statuses(session) == ["failed"]


DAMAGE = {
    "empty record": (".toml", lambda content: b""),
    "cut record": (".toml", lambda content: content[: content.index(b"[[plots]]")]),
    "changed digit": (".toml", lambda content: content.replace(b"= 4.0", b"= 5.0")),
    "binary record": (".toml", lambda content: b"\xff\x00" * 99),
    "cut arrays": (".npz", lambda content: content[:-1]),
    "flipped bit": (".npz", lambda content: content.replace(b"\x00\xf8?", b"\x01\xf8?")),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_one_damaged_file_costs_one_run_and_is_named(session, keep, reopen, statuses, kind):
    suffix, damage = DAMAGE[kind]
    file = session.folder / "results" / (keep(x=2).key + suffix)
    keep(x=3)
    file.write_bytes(damage(file.read_bytes()))
    again = reopen()
    with suppress(SessionError):
        assert again.result(again.runs()[0]) is None
    assert statuses(again) == ["damaged", "done"]
    assert again.state(again.runs()[0]).message.startswith(f"{file} is damaged")
    assert again.result(again.runs()[1]).summary["square"] == 9


def test_computing_replaces_damaged_results(session, keep, reopen, statuses):
    missing, cut, _ = (session.folder / f"results/{keep(x=x).key}.npz" for x in (1, 2, 3))
    missing.unlink()
    cut.write_bytes(b"PK")
    with reopen() as again:
        assert compute(again).skipped == 1
        assert statuses(again) == ["done"] * 3
        assert again.result(again.runs()[1]).arrays["y"][-1] == 2


def test_the_index_is_disposable_and_hides_no_damage(session, keep, reopen, statuses, monkeypatch):
    monkeypatch.setattr(store, "WORTH_AN_INDEX", 2)
    runs = [keep(x=x) for x in range(6)]
    with reopen() as first:
        table = tidy_table(first, first.runs())
    index = session.folder / ".state/index.json"
    with monkeypatch.context() as patch:
        reads, read = [], store.read_record
        patch.setattr(store, "read_record", lambda path: reads.append(path) or read(path))
        second = reopen()
        assert tidy_table(second, second.runs()) == table
        assert len(reads) <= 2
    (session.folder / f"results/{runs[5].key}.toml").write_text("")
    assert statuses(reopen()) == ["done"] * 5 + ["damaged"]
    index.write_bytes(index.read_bytes().replace(b"16.0", b"61.0"))
    third = reopen()
    assert tidy_table(third, third.runs())[:5] == table[:5]


def test_unused_results_go_only_on_request(session, keep, statuses):
    kept, removed, edited = keep(x=1), keep(x=2), keep(x=3)
    (notes := session.folder / "results/notes.txt").write_text("mine")
    session.remove(removed.entry.name)
    session.update(edited.entry.name, {"x": 4})
    unused = session.prune(dry_run=True)
    assert [path.name for path in unused] == [f"{removed.key}.npz", f"{removed.key}.toml"]
    assert all(path.exists() for path in unused)
    assert session.prune() == unused
    assert not any(path.exists() for path in unused)
    assert notes.exists()
    assert statuses(session) == ["done", "outdated"]

    session.file.write_text(session.file.read_text().replace("x = 1.0", "xx = 1.0"))
    with pytest.raises(SessionError, match="Nothing is removed"):
        session.prune()
    assert (session.folder / f"results/{kept.key}.npz").exists()


def test_no_column_of_the_table_hides_another(session):
    (only,) = session.add("toy", {"x": 2, "marks": "1,2"}).runs
    (session.folder / "results").mkdir()
    output = Packed.of(Output({"x": 5, "status": "fine"}, {"file": np.zeros(1)}))
    store.save(session.folder / "results", only.job, Outcome("done", output))
    session.refresh()
    (row,) = tidy_table(session, [only])
    expected = {"x": 2, "result_x": 5, "status": "done", "result_status": "fine", "marks": "1,2"}
    assert expected.items() <= row.items()
    assert list(session.result(only).arrays) == ["file"]


def test_a_saved_session_of_format_1_opens_anywhere(tmp_path, statuses):
    session = Session(shutil.copytree(FORMAT_1, tmp_path / "copy"))
    assert statuses(session) == ["done", "done", "failed", "done"]
    first, _, failed, reader = session.runs()
    result = session.result(first)
    assert (result.summary["square"], result.summary["absent"]) == (0.25, None)
    assert list(result.arrays["y"]) == [0, 0.25, 0.5]
    assert result.plots[0].y.log
    assert "step fell to zero" in session.state(failed).message
    assert session.state(reader).summary["content"] == "input"
