import numpy as np

from spikescape.plugins import Axis, Line, Plot, Rule
from spikescape.plugins.render.overlay import across, coloured, overlay

T = np.linspace(0, 1, 5)


def part(slope, *extra, high=None):
    layers = (Line("t", "m", "data"), Line("t", "t", "diagonal"), Rule("y", 0.5, "half"), *extra)
    plot = Plot("m", "Overlap", Axis("t"), Axis("m", high=high), layers)
    return f"slope={slope}", plot, {"t": T, "m": slope * T}


def test_each_part_keeps_its_data_and_what_they_share_is_drawn_once():
    plot, arrays = overlay([part(2, high=2), part(3, high=3)])
    by_label = {layer.label: layer for layer in plot.layers}
    assert list(by_label) == ["diagonal", "slope=2", "slope=3", "half"]
    for slope in (2, 3):
        assert np.array_equal(arrays[by_label[f"slope={slope}"].y], slope * T)
    assert by_label["slope=2"].colour != by_label["slope=3"].colour
    assert plot.y.high == 3


def test_equal_parts_are_all_named():
    _, plot, arrays = part(2)
    merged, _ = overlay([("one", plot, arrays), ("two", plot, arrays)])
    assert {"one: data", "two: data"} <= {layer.label for layer in merged.layers}


def test_more_parts_than_colours_differ_in_style():
    plot, _ = overlay([part(slope) for slope in range(2, 22)])
    own = [(layer.colour, layer.style) for layer in plot.layers if layer.label.startswith("slope")]
    assert len(set(own)) == 20


def test_rules_take_their_parts_colour_and_are_explained_once():
    second = part(3, Rule("x", 0.3, "t_c"), Rule("x", 0.9, "end"))
    plot, _ = overlay([part(2, Rule("x", 0.2, "t_c")), second])
    rules = [(r.at, r.colour, r.label) for r in plot.layers if getattr(r, "axis", "") == "x"]
    assert rules == [(0.2, "blue", "t_c"), (0.3, "orange", ""), (0.9, "orange", "slope=3: end")]


def test_free_colours_avoid_those_declared():
    layers = (Line("t", "a"), Line("t", "b", colour="blue"), Rule("x", 0))
    plot = coloured(Plot("p", "", Axis("x"), Axis("y"), layers))
    assert [layer.colour for layer in plot.layers] == ["orange", "blue", "grey"]


def test_across_sorts_groups_and_leaves_gaps():
    results = [
        ({"p": p, "m0": m0}, {"t_c": None if (p, m0) == (4, 1e-5) else p - np.log10(m0)})
        for p in (3, 4)
        for m0 in (1e-1, 1e-9, 1e-5)
    ]
    plot, arrays = across(results, "m0", "t_c")
    curves = {layer.label: layer for layer in plot.layers if layer.label}
    assert list(curves) == ["p=3", "p=4"]
    assert arrays[curves["p=3"].x].tolist() == [1e-9, 1e-5, 1e-1]
    assert np.array_equal(arrays[curves["p=4"].y], [13, np.nan, 5], equal_nan=True)
    assert (plot.x.log, plot.y.log, plot.x.parameter) == (True, False, "m0")
