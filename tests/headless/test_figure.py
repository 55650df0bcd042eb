import io
import xml.etree.ElementTree as ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

from spikescape.plugins import Axis, Band, Line, ParameterError, Plot, Rule
from spikescape.plugins.render.figure import draw_figure, figure_files
from spikescape.sessions.export import export_view
from spikescape.sessions.formats import table_csv

X = np.arange(11.0)
ARRAYS = {"x": X, "y": X**2, "top": np.full(11, np.inf), "none": np.full(11, np.nan), "one": X**0}


def plot_of(*layers, x=Axis("x"), y=Axis("y"), title="title"):  # noqa: B008
    return Plot("name", title, x, y, layers)


def legends(*plots):
    figure = draw_figure([(plot, ARRAYS) for plot in plots], "", None, False)
    return [[t.get_text() for t in a.get_legend().texts] for a in figure.axes if a.get_legend()]


def test_users_text_stays_text():
    text = r"_a $\oops$ b_c <&>"
    plot = plot_of(Line("x", "y", text), x=Axis(text), y=Axis("\x1b[2J"), title=text)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        files = figure_files([(plot, ARRAYS)], ["svg", "png", "pdf"], title=text)
    assert list(ElementTree.fromstring(files["svg"]).itertext()).count(text) == 4
    assert files["png"].startswith(b"\x89PNG") and files["pdf"].startswith(b"%PDF")


def test_the_height_fits_what_the_width_shows_and_a_band_reaches_the_edge():
    plot = plot_of(Line("x", "y"), Band("x", "y", "top"), x=Axis("x", high=3), y=Axis("y", low=0))
    axes = draw_figure([(plot, ARRAYS)], "", None, False).axes[0]
    assert axes.get_xlim() == (0, 3)
    assert axes.get_ylim() == pytest.approx((0, 9 * 1.05))
    assert axes.collections[0].get_paths()[0].vertices[:, 1].max() == axes.get_ylim()[1]


def test_a_legend_is_shared_unless_it_would_mislead_and_omits_what_is_not_drawn():
    a, b = (Line("x", "y", label, colour="red") for label in "ab")
    absent = Line("x", "none", "absent")
    assert legends(plot_of(a, absent), plot_of(a, Rule("y", 1, "rule"))) == [["a", "rule"]]
    assert legends(plot_of(a), plot_of(b)) == [["a"], ["b"]]
    assert legends(plot_of(a), plot_of(a), plot_of(Line("x", "y", colour="red"))) == [["a"], ["a"]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("log", [False, True])
def test_awkward_numbers_are_drawn_without_complaint(log):
    pool = [0, -1, 1, 1e-100, 1e100, np.inf, -np.inf, np.nan]
    layers = (Line("a", "b", spread="c"), Line("b", "c", "", "above"), Band("a", "b", "c"))
    plot = plot_of(*layers, Rule("x", 0), x=Axis("x", log), y=Axis("y", log))
    random = np.random.default_rng(0)
    views = [(plot, {key: random.choice(pool, size) for key in "abc"}) for size in (0, 1, 2, 40)]
    assert figure_files(views, ["png"])["png"].startswith(b"\x89PNG")


def test_a_view_exports_the_data_that_it_shows(tmp_path, strict_json):
    plot = plot_of(Line("x", "y", "square", spread="one"), Rule("x", 0.1, "=limit"))
    for suffix in ("csv", "json", "npz"):
        export_view(plot, ARRAYS, tmp_path / f"view.{suffix}")
    table = pd.read_csv("view.csv")
    assert list(table.columns) == ["layer", "x", "y", "spread"]
    assert list(table.y[:11]) == list(X**2)
    assert list(table.iloc[11][:2]) == ["'=limit", 0.1]
    assert strict_json((tmp_path / "view.json").read_text())["arrays"]["y"] == list(X**2)
    with np.load("view.npz") as arrays:
        assert set(arrays) == {"x", "y", "one"}
    with pytest.raises(ParameterError, match="png, pdf"):
        export_view(plot, ARRAYS, tmp_path / "view.doc")


def test_csv_keeps_every_digit_and_defuses_formulas():
    numbers = np.random.default_rng(0).normal(size=8) * 10.0 ** np.arange(-80, 80, 20)
    texts = ["=1+1", "+a", "-a", "@a", "\t=a", 'a,"b"', "é\nx", "\x1b[2J"]
    rows = [{"number": n, "text": t} for n, t in zip(numbers.tolist(), texts, strict=True)]
    table = pd.read_csv(io.StringIO(table_csv(rows)), converters={"number": float})
    assert list(table.number) == list(numbers)
    assert list(table.text[:7]) == ["'=1+1", "'+a", "'-a", "'@a", "' =a", 'a,"b"', "é x"]
    assert table.text[7].isprintable()
