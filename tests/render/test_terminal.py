import io
import re

import numpy as np
import pytest
from rich.cells import cell_len
from rich.console import Console

from spikescape.plugins import Axis, Band, Line, Plot, Rule
from spikescape.plugins.render.look import Look
from spikescape.plugins.render.scales import Scale
from spikescape.plugins.render.terminal import TerminalPlot, draw
from spikescape.plugins.render.thinning import Abscissa

BRAILLE = re.compile("[\u2800-\u28ff]")
X, Y = Axis("x"), Axis("y")
COLOURED = Look()


def drawn(layers, arrays, x=X, y=Y, size=(60, 20), look=COLOURED):
    arrays = {name: np.asarray(values) for name, values in arrays.items()}
    picture = draw(Plot("plot", "Title", x, y, tuple(layers)), arrays, *size, look)
    return picture, ["".join(segment.text for segment in line) for line in picture.lines]


def at(picture, text, x, y):
    column, line = picture.cell(x, y)
    return text[line][column]


def canvas(picture, text):
    return [line[picture.left :] for line in text[picture.top : picture.top + picture.rows]]


@pytest.mark.parametrize("log", [False, True])
def test_points_stand_level_with_their_ticks(log):
    values = [1e-40, 1e-20, 1] if log else [0, 40, 100]
    axes = Axis("x", log=log), Axis("y", log=log)
    picture, text = drawn([Line("v", "v", style="points")], {"v": values}, *axes)
    for value in values:
        column, line = picture.cell(value, value)
        assert text[line][column] == "●"
        assert float(text[line].partition("┤")[0]) == value
        assert text[picture.top + picture.rows][column] == "┬"
    assert "".join(canvas(picture, text)).count("●") == 3


@pytest.mark.parametrize("order", [1, -1])
def test_a_million_points_keep_a_single_peak_and_trough(order):
    x, y = np.linspace(0, 1, 10**6), np.zeros(10**6)
    y[123_457], y[876_543] = 5, -3
    picture, text = drawn([Line("x", "y")], {"x": x[::order], "y": y[::order]})
    assert (picture.y.low, picture.y.high) == (-3, 5)
    for index in (123_457, 876_543):
        column, line = picture.cell(x[index], y[index])
        (tip,) = BRAILLE.finditer(text[line])
        assert abs(tip.start() - column) <= 1  # a strip may straddle two cells


def test_a_peak_beyond_the_edge_does_not_show_on_it():
    x, y = np.arange(10_000.0), np.zeros(10_000)
    y[[10, 7000]] = 1, 50
    picture, text = drawn([Line("x", "y")], {"x": x, "y": y}, Axis("x", high=5000))
    assert picture.y.high == 1
    assert canvas(picture, text)[0][-1] == " "


def test_thinning_keeps_the_extremes_of_every_strip():
    random = np.random.default_rng(1)
    x, y = (np.arange(50_000) + 0.5) / 50_000, random.standard_cauchy(50_000)
    thin_x, thin_y = Abscissa(x).thin(y, Scale(0, 1), 100)
    assert len(thin_x) <= 400
    for strip in range(100):
        full, kept = y[(x * 100).astype(int) == strip], thin_y[(thin_x * 100).astype(int) == strip]
        assert (kept.min(), kept.max()) == (full.min(), full.max())


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("log", "limits"), [(False, (-1, 50)), (True, (2, 50))])
def test_the_x_axis_spans_the_values_that_it_can_show(order, log, limits):
    x = np.array([-np.inf, -1, 0, 0, 2, 3, 50, np.inf])[::order]
    picture, _ = drawn([Line("x", "y")], {"x": x, "y": np.arange(8)}, Axis("x", log=log))
    assert (picture.x.low, picture.x.high) == limits


def test_a_curve_that_turns_back_keeps_its_shape():
    angle = np.linspace(0, 2 * np.pi, 200_000)
    picture, text = drawn([Line("x", "y")], {"x": np.cos(angle), "y": np.sin(angle)})
    assert all(BRAILLE.match(at(picture, text, x, y)) for x, y in [(0, 1), (0, -1), (-0.999, 0)])
    assert at(picture, text, 0, 0) == " "


@pytest.mark.parametrize(("hole", "log"), [(np.nan, False), (np.inf, False), (0, True), (-1, True)])
def test_what_cannot_be_shown_leaves_a_gap(hole, log):
    arrays = {"x": [0, 1, 2, 3, 4], "y": [1, 2, hole, 2, 3]}
    picture, text = drawn([Line("x", "y")], arrays, y=Axis("y", log=log))
    column = picture.cell(2, 2)[0] - picture.left
    assert {line[column] for line in canvas(picture, text)} == {" "}
    assert BRAILLE.match(at(picture, text, 4, 3))


def test_a_zoomed_view_draws_the_line_between_points_outside_it():
    window = Axis("", low=0.4, high=0.6)
    picture, text = drawn([Line("v", "v")], {"v": [-1e6, 1e6]}, window, window)
    assert all(BRAILLE.search(line) for line in canvas(picture, text))
    assert at(picture, text, 0.42, 0.58) == " "


def test_bands_rules_bounds_and_spreads():
    arrays = {"x": [0, 10], "floor": [-np.inf] * 2, "y": [2, 2], "at": [8], "v": [7], "s": [2]}
    layers = [
        Band("x", "floor", "y", "hard"),
        Rule("x", 3, "threshold"),
        Line("at", "v", "bound", "above", spread="s"),
    ]
    picture, text = drawn(layers, arrays, y=Axis("y", low=0, high=10))
    rows = canvas(picture, text)
    assert "·" in rows[-1] and "·" not in "".join(rows[: picture.rows * 3 // 4])
    assert (at(picture, text, 3, 9), at(picture, text, 8, 7)) == ("╎", "▲")
    assert (at(picture, text, 8, 8.5), at(picture, text, 8, 4)) == ("│", " ")
    assert all(label in text[-1] for label in ("hard", "threshold", "bound"))


def test_the_legend_stays_outside_the_axes_and_counts_what_it_leaves_out():
    layers = [Line("x", "x", f"curve number {n}") for n in range(40)]
    picture, text = drawn(layers, {"x": [0, 1]})
    assert "curve" not in "".join(canvas(picture, text))
    assert "".join(text).count("curve") + int(re.search(r"\+(\d+) more", text[-1])[1]) == 40
    assert picture.rows >= 10


def test_without_colour_curves_carry_letters_and_without_braille_their_own_marks():
    layers = [Line("x", "up", "rising"), Line("x", "down", "falling")]
    arrays = {"x": [0, 1], "up": [0, 1], "down": [3, 2]}
    picture, text = drawn(layers, arrays, look=Look(colours=0))
    assert re.findall("[a-z]", "".join(canvas(picture, text))) == ["b", "a"]
    assert "a rising" in text[-1] and "b falling" in text[-1]
    picture, text = drawn(layers, arrays, look=Look(plain=True))
    assert not BRAILLE.search("".join(text))
    assert (at(picture, text, 0, 0), at(picture, text, 0, 3)) == ("*", "+")


@pytest.mark.parametrize(
    ("options", "allowed"),
    [({"color_system": "standard"}, r"[012]|[39]\d"), ({"no_color": True}, "[012]")],
)
def test_printing_suits_the_console(options, allowed):
    plot = Plot("p", "[b]\x1b[2J", Axis("\x07x"), Y, (Line("x", "x", "[/tmp/a]\x9b"),))
    console = Console(file=io.StringIO(), force_terminal=True, width=50, **options)
    console.print(TerminalPlot(plot, {"x": np.arange(3)}, height=12))
    output = console.file.getvalue()
    codes = ";".join(re.findall(r"\x1b\[([\d;]*)m", output)).split(";")
    assert all(re.fullmatch(allowed, code) for code in codes)
    lines = re.sub(r"\x1b\[[\d;]*m", "", output).splitlines()
    assert len(lines) == 12 and all(line.isprintable() for line in lines)
    assert "[b]" in lines[0] and "[/tmp/a]" in lines[-1]


@pytest.mark.filterwarnings("error")
def test_any_data_fill_any_size_exactly_and_stay_untouched():
    random = np.random.default_rng(2)
    awkward = [np.nan, np.inf, -np.inf, 0, -1, 1, 1e-42, 1e6, 1e-320, 1e308, -1e308]
    styles = ["solid", "dashed", "dotted", "points", "above"]
    for _ in range(250):
        count = random.choice([0, 1, 2, 7, 600])
        pool = random.choice(awkward, random.integers(1, 5))
        arrays = {name: random.choice(pool, count) for name in "abc"}
        for array in arrays.values():
            array.flags.writeable = False
        layers = [
            Line("a", "b", "線 " * 9, random.choice(styles), spread=random.choice([None, "c"])),
            Band("a", "b", "c", "band"),
            Rule(random.choice(["x", "y"]), random.choice(awkward)),
        ]
        x, y = (Axis("軸" * random.integers(30), log=bool(random.integers(2))) for _ in "xy")
        width, height = int(random.integers(16, 90)), int(random.integers(7, 25))
        look = Look(int(random.choice([0, 16, 256])), plain=bool(random.integers(2)))
        _, text = drawn(layers, arrays, x, y, (width, height), look)
        assert [cell_len(line) for line in text] == [width] * height
