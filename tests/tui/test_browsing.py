import pytest

from spikescape.sessions.session import Session
from spikescape.tui import run_table
from spikescape.tui.catalogue import Catalogue
from spikescape.tui.query import Order, arrange, parse_filter


@pytest.fixture
def shown(app_on_demo):
    rows = Catalogue.read(app_on_demo().browser.bench.session, Catalogue()).rows.values()

    def names(text="", order=None):
        found = arrange(rows, parse_filter(text), order, unfolded=())
        return " ".join(f"{row.entry.name}:{len(row.items)}".removesuffix(":1") for row in found)

    return names


def test_filters(shown):
    expected = {
        "order=3 rate>1": "scan:2",
        "order = 3  rate >= 1/2": "slow scan:3",
        "order!=3 solver=wave": "fast",
        "failed": "doomed",
        "status=done REFERENCE": "slow",
        "rate=4": "fast",  # given as a lifetime
        "lifetime<0.4": "fast scan",
        "final=0.606531": "slow",  # as the table shows it
        "twice>": "slow fast scan:3",
        "nonesuch=1": "",
    }
    assert {text: shown(text) for text in expected} == expected
    with pytest.raises(ValueError, match="rate> takes a number, not 1,5"):
        parse_filter("rate>1,5")


def test_sorting_puts_rows_without_a_value_last(shown):
    assert shown(order=Order("final")) == "fast scan:3 slow map doomed"
    assert shown(order=Order("rate", descending=True)) == "fast scan:3 slow map doomed"
    assert shown(order=Order("name")) == "doomed fast map scan:3 slow"


async def test_columns_folds_filter_and_order(visit):
    async with visit() as user:
        assert " ".join(user.table[0]) == "name status solver order rate lifetime final"
        assert " ".join(user.table[1]) == "slow ✓ done wave 3 0.5 2 0.606531"
        assert " ".join(user.table[3][:8]) == "▸ scan ✓ 3/3 done wave 3 1…3"
        await user.press("j", "j", "enter")
        assert [line[0] for line in user.table[3:8]] == ["▾", "1", "2", "3", "map"]
        for _ in range(2):
            await user.press("o")
            await user.choose("rate")
        await user.sees("rate ↓")
        assert [line[0] for line in user.table[1:7]] == ["fast", "▾", "3", "2", "1", "slow"]
        await user.press("/")
        await user.type("rate>1 order=3")
        await user.press("enter")
        assert [line[0] for line in user.table[1:]] == ["▾", "3", "2"]
        await user.press("/")
        await user.type("failed")
        await user.sees("─ doomed ─", "✗ failed")
        assert "/ filter" not in user.lines[-1]
        await user.press("escape")
        await user.sees("slow")


async def test_a_large_session_formats_only_the_lines_in_view(visit, monkeypatch):
    many = "".join(f'[runs.r{n}]\nsolver = "wave"\nheight = {n + 1}\n' for n in range(2000))
    formatted, cell = set(), run_table.cell

    def counting(row, *args, **kwargs):
        formatted.add(row.entry.name)
        return cell(row, *args, **kwargs)

    monkeypatch.setattr(run_table, "cell", counting)
    async with visit(many, size=(80, 24)) as user:
        await user.press("G")
        await user.sees("2,005/2,005", "Not computed yet")
        await user.press("/")
        await user.type("height<1234")
        await user.sees("slow", "1/1,236")
        await user.type("height=1234")
        await user.sees("r1233", "1/1 ")
    assert len(formatted) < 100


async def test_delete_and_undo_restore_the_file(visit, demo):
    before = (demo / "session.toml").read_text()
    async with visit() as user:
        await user.press("space", "space", "d")
        await user.sees("Deleted 2 runs")
        assert list(user.saved) == ["scan", "map", "doomed"]
        await user.press("u")
        await user.sees("0.606531", "0.0183156")
        assert (demo / "session.toml").read_text() == before
        await user.press("G", "k", "k", "enter", "j", "d")
        await user.sees("A sweep is deleted whole")


async def test_users_text_stays_text(visit):
    entry = '[runs."[/tmp/a] x[i] \\u001b[2J"]\nsolver = "wave"\nnote = "[b]$\\u0007"\nrate = 9\n'
    async with visit(entry) as user:
        await user.press("G")
        await user.sees("[b]$")
        assert user.screen.count("[/tmp/a] x[i]") == 2
        await user.press("e")
        await user.sees("Edit [/tmp/a] x[i]")
        assert all(line.isprintable() for line in user.lines)
        await user.press("ctrl+s")
        await user.no_longer_sees("save only")
        assert user.saved["[/tmp/a] x[i] \x1b[2J"]["note"] == "[b]$\a"
        await user.press("d")
        await user.sees("Deleted [/tmp/a] x[i]")
        assert all(line.isprintable() for line in user.lines)


async def test_sessions_are_created_and_switched(visit, tmp_path):
    (tmp_path / "future").mkdir()
    (tmp_path / "future/session.toml").write_text("format = 99\n")
    async with visit() as user:
        for folder, outcome in ("future", "format"), ("one", "~/one"), ("~/two", "~/two"):
            await user.press("O")
            await user.choose("folder")
            await user.sees("Folder of the session")
            await user.type(folder)
            await user.press("enter")
            await user.sees(outcome)
        await user.sees("No runs yet")
        await user.press(*"ecdrstfvw+]xiaC", "enter", "space", "escape", "O")
        await user.choose("one")
        await user.sees("Spikescape  ~/one")
    assert Session(tmp_path / "two").entries == {}
