"""session.toml as people type it, and edits that keep what they typed."""

from types import SimpleNamespace

import pytest
import tomli
from hypothesis import given, settings
from hypothesis import strategies as st

from spikescape.plugins import ParameterError
from spikescape.sessions import editing
from spikescape.sessions.document import Document
from spikescape.sessions.files import SessionError
from spikescape.sessions.text import file_name
from spikescape.sessions.toml_text import toml_document

TYPED = """\
# My study
format = 1

# The first
[runs.one]  # header
solver = "toy"
x = 0.25  # tuned
# n = 9
n = 3

# The second
[runs."café 2"]
solver = "toy"
note = "Δ₂ élevé"

[runs."café 2".channels]
4 = 1.0

[figures.a]
title = "kept"
"""


def keys(session):
    return {run.entry.name: run.key for run in session.runs()}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TYPED,
        TYPED.replace("\n", "\r\n"),
        TYPED.replace("n = 3", "n = 3.0"),
        TYPED.replace("0.25", '"1/4"'),
        TYPED.replace("x = 0.25", "inv_x = 4"),
        TYPED.replace("format = 1", ""),
    ],
    ids=["bom", "crlf", "3.0", "fraction", "reciprocal", "no format"],
)
def test_a_file_as_people_save_it_asks_for_the_same_results(reopen, text):
    clean = keys(reopen(TYPED))
    assert keys(reopen(text)) == clean
    assert all(clean.values())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("x = 0.25", "x = 0,25", r":7:\d+: .*decimals with a point"),
        ("x = 0.25", "x = 1/4", r":7:\d+: .*in quotes"),
        ("x = 0.25", "x = .25", r":7:\d+: .*both sides of the point"),
        ('"café 2"]', "café]", r":12:\d+: .*quote a name"),
        ("figures.a", "figure.a", ":19: unknown key figure; did you mean figures"),
        ("format = 1", "format = 2", ":2: .*format 2.*upgrade"),
    ],
)
def test_a_broken_file_is_refused_untouched_with_the_place(session, reopen, old, new, message):
    text = TYPED.replace(old, new)
    with pytest.raises(SessionError, match=r"session\.toml" + message):
        reopen(text)
    with pytest.raises(SessionError, match=message):
        session.add("toy", {})
    assert session.file.read_text() == text


def test_other_encodings_and_huge_files_are_refused(reopen):
    with pytest.raises(SessionError, match=":12: this is not UTF-8"):
        reopen(TYPED.encode("cp1252", errors="replace"))
    with pytest.raises(SessionError, match="limit of 20 MiB"):
        reopen(TYPED + " " * 21 * 2**20)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("n = 3", "nn = 3", ":9: run one: nn: toy has no such parameter; did you mean n?"),
        ("n = 3", "n = 2.5", ":9: run one: n: takes a whole number"),
        ("x = 0.25", 'x = "0,25"', ":7: run one: x: '0,25' is ambiguous"),
        ("x = 0.25", "x = nan", ":7: run one: x: takes a number"),
        ("x = 0.25", "x = 13", ":7: run one: x: is unlucky"),
        ("x = 0.25", 'data = "absent"', ":7: run one: data: cannot read"),
        ('"toy"\nx', '"tyo"\nx', ":6: run one: solver: there is none called 'tyo'; did you mean"),
        ("runs.one", "runs.one.5", ":6: run one: solver: is missing"),
    ],
)
def test_a_bad_run_is_named_and_spares_the_others(reopen, statuses, old, new, message):
    session = reopen(TYPED.replace(old, new))
    (problem,) = session.problems()
    assert problem.startswith(f"{session.file}{message}")
    session.update("café 2", {"n": 4})
    assert statuses(session) == ["invalid", "new"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_edits_change_only_their_own_lines(reopen, newline):
    session = reopen(TYPED.replace("\n", newline))
    session.update("one", {"x": "1/3", "n": None, "gate": "1:3:3"}, rename="1 # [a]")
    session.update("café 2", {}, rename="two", note="")
    session.add("toy", {"x": "1, 2"}, name="two")
    expected = (
        TYPED.replace("x = 0.25", 'x = "1/3"')
        .replace("n = 3\n", 'gate = "1:3:3"\n')
        .replace("runs.one", 'runs."1 # [a]"')
        .replace('"café 2"', "two")
        .replace('note = "Δ₂ élevé"\n', "")
    ) + '\n[runs.two-2]\nsolver = "toy"\nx = [1.0, 2.0]\n'
    assert session.file.read_bytes() == expected.replace("\n", newline).encode()


@pytest.mark.parametrize("name", ["one", "café 2"])
def test_undoing_a_removal_restores_the_very_text(reopen, name):
    session = reopen(TYPED)
    removed = session.remove(name)
    assert name not in reopen().entries
    session.restore(removed)
    assert session.file.read_text() == TYPED


@pytest.mark.parametrize(
    "text",
    [
        '[runs]\na = {solver = "toy", x = 2}  # inline\n',
        'runs.a.solver = "toy"\nruns.a.x = 2\n',
        'runs = {a = {solver = "toy", x = 2}}',
        '[runs.a]\nsolver = "toy"\nnote = """\n[runs.b]\n# no comment"""\nx = 2',
        '[ runs . "a" ]\nsolver = "toy"\nx = [\n  2,\n]\nmarks = [\n  [1]\n]',
    ],
)
def test_every_layout_of_toml_can_be_edited(reopen, text):
    session = reopen(text)
    session.add("toy", {"n": 7}, name="new")
    session.update("a", {"x": 3, "channels": "4=1"}, rename="b")
    session.restore(session.remove("b"))
    runs = {run.entry.name: run.params for run in reopen().runs()}
    assert (runs["b"]["x"], runs["b"]["channels"], runs["new"]["n"]) == (3, {"4": 1}, 7)
    assert len(runs) == 2


def test_an_edit_keeps_a_hand_edit_that_it_has_not_seen(reopen):
    session = reopen(TYPED)
    session.file.write_text(TYPED.replace("n = 3", "n = 8"))
    assert session.update("one", {"x": 2}).given == {"x": 2, "n": 8}


def test_an_edit_starts_over_if_the_editor_saves_in_the_middle_of_it(reopen):
    session, calls = reopen(TYPED), []

    def change(document):
        if not calls:
            session.file.write_text(TYPED + "# by hand\n")
        calls.append(document)
        return editing.with_changes(document, "one", {"n": 4})

    editing.edit(Document.parse(session.file, b""), change)
    assert session.file.read_text() == TYPED.replace("n = 3", "n = 4") + "# by hand\n"


def test_an_editor_that_opened_the_file_before_our_save_loses_nothing(reopen, monkeypatch):
    session = reopen(TYPED)
    with session.file.open("a") as editor:
        late = ["# by hand\n"]
        pause = SimpleNamespace(sleep=lambda _: late and (editor.write(late.pop()), editor.flush()))
        monkeypatch.setattr(editing, "time", pause)
        session.update("one", {"n": 4})
    assert session.file.read_text() == TYPED.replace("n = 3", "n = 4") + "# by hand\n"


def test_changes_on_disk_appear_and_a_typo_keeps_the_last_good_view(reopen):
    session = reopen(TYPED)
    session.file.write_text(TYPED + "oops")
    assert session.refresh()
    assert ":21:" in session.error
    assert len(session.entries) == 2
    session.file.write_text(TYPED.replace("n = 3", "n = 40"))
    assert session.refresh()
    assert (session.error, session.entries["one"].given["n"]) == (None, 40)
    assert not session.refresh()


def test_bad_input_changes_nothing(reopen):
    session = reopen(TYPED)
    for attempt in (
        lambda: session.add("toy", {"x": "1,-1"}),
        lambda: session.add("toy", {"data": "absent"}),
        lambda: session.add("toy", {}, name="not UTF-8 \udcff"),
        lambda: session.update("one", {"inv_x": 2}),
        lambda: session.update("one", {"x": 3}, rename="café 2"),
    ):
        with pytest.raises((ParameterError, SessionError)):
            attempt()
    assert session.file.read_text() == TYPED


def test_a_misspelt_key_can_be_removed(reopen):
    session = reopen(TYPED.replace("n = 3", "nn = 3"))
    assert session.update("one", {"nn": None}).problem is None


def test_asking_again_reuses_the_entry(session):
    first = session.add("toy", {"x": "1:2:3"}, reuse=True)
    assert session.add("toy", {"x": "1:2:3"}, reuse=True).name == first.name
    assert session.add("toy", {"x": "1:2:4"}, reuse=True).name == "toy-2"


def test_a_linked_file_stays_linked_and_keeps_its_permissions(session, tmp_path):
    real = session.file.rename(tmp_path / "tracked.toml")
    real.chmod(0o640)
    session.file.symlink_to(real)
    session.add("toy", {})
    assert "[runs.toy]" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640


SCALARS = st.text() | st.floats(allow_nan=False) | st.integers() | st.booleans()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.dictionaries(st.text(), SCALARS | st.lists(SCALARS, max_size=3), max_size=4))
def test_whatever_we_write_as_toml_reads_back(table):
    document = {"section": table, "sections": [{"inline": table}]}
    assert tomli.loads(toml_document(document)) == document


@pytest.mark.parametrize(
    ("name", "stem"),
    [("../../etc", "etc"), ("-rf é\x1b/x", "rf_é_x"), ("...", "run"), ("é" * 300, "é" * 60)],
)
def test_a_name_becomes_a_harmless_file_name(name, stem):
    assert file_name(name) == stem
