import csv
import math
import re

import numpy as np

from spikescape.plugins import Axis, Line, Plot
from spikescape.plugins.render.look import Look
from spikescape.plugins.render.terminal import draw
from spikescape.sessions.session import Session
from spikescape.tui.cursor import Cursor, move, place
from spikescape.tui.gallery import Figure
from spikescape.tui.run_actions import carried_over


def reading(user):
    return tuple(
        map(float, re.search(r"(?:t|rate) = (\S+)  \w+ = ([^\s┃]+)", user.screen).groups())
    )


async def test_tabs_axes_zoom_pan_and_full_screen(visit):
    async with visit(size=(80, 24)) as user:
        plot = user.app.browser.plot
        await user.press("]", "j")
        await user.sees("Its envelope", "[decay]", "─ fast ─", "0.1┤")
        assert plot.picture.y.log
        await user.press("y", "x")
        assert (plot.picture.x.log, plot.picture.y.log, plot.picture.x.low) == (True, False, 0.01)
        await user.press("x", ">", "L")
        assert (plot.picture.x.low, plot.picture.x.high) == (0.375, 0.875)
        assert plot.picture.y.high == math.exp(-4 * 0.38)
        await user.press("0", "f")
        await user.no_longer_sees("Runs")
        assert (plot.picture.x.low, plot.picture.x.high) == (0, 1)
        await user.until(lambda: plot.picture.columns > 65 and plot.picture.rows > 14)
        await user.press("escape")
        await user.sees("Runs")


async def test_a_log_axis_says_when_it_hides_part_of_a_curve(visit):
    async with visit() as user:
        await user.press("y")
        await user.sees("the log axis hides negative values")
        await user.press("]")
        await user.no_longer_sees("hides negative")


async def test_the_cursor_reads_true_values_and_the_view_follows_it(visit):
    async with visit() as user:
        await user.press("]", "v")
        assert reading(user) == (0.5, round(math.exp(-0.25), 8))
        await user.press(*"+" * 6, "right", "right", "right", "left")
        assert reading(user) == (0.52, round(math.exp(-0.26), 8))
        assert user.app.browser.plot.picture.cell(0.52, math.exp(-0.26))


def test_the_cursor_crosses_gaps_and_long_curves_and_changes_curve():
    x = np.linspace(1, 0, 100_001)
    arrays = {"x": x, "gapped": np.where((x > 0.5) & (x < 0.9), np.nan, x), "flat": 0 * x}
    plot = Plot("p", "", Axis("x"), Axis("y"), (Line("x", "gapped"), Line("x", "flat")))
    figure, picture = Figure(plot, arrays), draw(plot, arrays, 60, 20, Look())
    cursor, stops = place(figure, picture, Cursor(0.5, 0.5)), []
    for _ in range(12):
        stops.append((cursor := move(figure, picture, cursor, 1, 0)).x)
    assert stops == sorted(stops) and 0.9 <= stops[0] < 0.92 and stops[-1] == 1
    assert move(figure, picture, cursor, 0, -1) == Cursor(1, 0, curve=1, index=0)


async def test_marked_runs_overlay_and_export(visit, tmp_path):
    (tmp_path / "taken.csv").write_text("precious")
    async with visit() as user:
        await user.press("space", "space")
        await user.sees("order=3 rate=0.5", "order=5 ", "What differs", "2 runs marked")
        await user.press("]", "w")
        for name, answer in ("view.doc", "csv"), ("taken.csv", "taken.csv exists"):
            await user.sees("Export the view to")
            await user.type(name)
            await user.press("enter")
            await user.sees("✗" if name == "view.doc" else answer)
        await user.press("enter")
        await user.sees("Export the view to")
        await user.type("view.csv")
        await user.press("enter")
        await user.sees("Wrote ~/view.csv")
    assert (tmp_path / "taken.csv").read_text() == "precious"
    with (tmp_path / "view.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))[1:]
    assert len(rows) == 202
    assert np.allclose([float(rows[n][2]) for n in (100, 201)], np.exp([-0.5, -4]), rtol=1e-14)


async def test_any_result_against_any_parameter_of_a_sweep(visit, tmp_path):
    async with visit() as user:
        await user.press("j", "j")
        await user.sees("⠤ rate=1  ⠤⠤⠤ 2  ⠤⠤⠤ 3", "final-rate")
        await user.press("a")
        await user.choose("twice")
        await user.sees("─ twice against rate ─")
        await user.press("v", "right")
        assert reading(user) == (3, 6)
        await user.press("w")
        await user.sees("scan-twice-rate.png")
        await user.press("enter")
        await user.sees("Wrote")
    assert (tmp_path / "scan-twice-rate.png").read_bytes().startswith(b"\x89PNG")


async def test_a_solver_starts_at_a_point_of_a_phase_diagram(visit):
    async with visit() as user:
        await user.press("G", "k")
        await user.sees("Phases")
        await user.press("v")
        middle = reading(user)
        await user.press("right", "right", "up")
        rate, height = reading(user)
        assert rate > middle[0] and height > middle[1]
        await user.press("enter")
        await user.sees("Start here with")
        assert "gated" not in user.screen
        await user.choose("wave")
        await user.sees("New wave run")
        await user.press("enter")
        await user.sees("A damped wave", f"{height * math.exp(-rate):.7g}")
        assert user.saved["wave"] == {"solver": "wave", "order": 2, "rate": rate, "height": height}


def test_a_point_carries_the_model_of_its_diagram_to_every_solver(tmp_path):
    session, point = Session(tmp_path, create=True), {"deltap": 0.5, "inv_delta2": 3.0}
    (source,) = session.add("phase-diagram", {"p": 6, "channels": {4: 2}}).runs
    for name in ("gradient-flow", "spinodals", "finite-amp"):
        given = carried_over(source, session.plugins.solver(name), point)
        assert given == {"p": 6, "channels": {"4": 2}, **point}


async def test_the_figures_of_a_session_are_exported(visit, tmp_path):
    async with visit('[tables.ends]\nof = ["scan"]\ncolumns = ["rate", "twice"]\n') as user:
        await user.press("W", "enter")
        await user.sees("Wrote ~/figures")
    with (tmp_path / "figures/ends.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["twice"]) for row in csv.DictReader(file)] == [2, 4, 6]
