import math

import numpy as np
import pytest

from spikescape.plugins import Axis
from spikescape.plugins.render.scales import Scale
from spikescape.plugins.render.text import describe, differing, printable, short_number


def labels(scale, cells, stacked=False):
    return [label for _, label in scale.ticks(cells, stacked=stacked)]


@pytest.mark.parametrize(
    ("scale", "cells", "stacked", "expected"),
    [
        (Scale(0, 300), 70, False, "0 50 100 150 200 250 300"),
        (Scale(1e-10, 0.88), 10, True, "0 0.2 0.4 0.6 0.8"),
        (Scale(1e-42, 1, log=True), 12, True, "1e-40 1e-30 1e-20 1e-10 1"),
        (Scale(0.1, 1e6, log=True), 70, False, "0.1 1 10 100 1000 1e4 1e5 1e6"),
        (Scale(0, 1e6), 60, False, "0 2e5 4e5 6e5 8e5 1e6"),
        (Scale(0, 3e-42), 8, True, "0 1e-42 2e-42 3e-42"),
        (Scale(1, 20, log=True), 60, False, "1 2 5 10 20"),
        (Scale(-0.94283, -0.9428), 8, True, "-0.94283 -0.94282 -0.94281 -0.9428"),
    ],
)
def test_ticks_are_round_and_short(scale, cells, stacked, expected):
    assert labels(scale, cells, stacked) == expected.split()


def test_every_tick_reads_back_as_its_value_and_has_room():
    random = np.random.default_rng(0)
    for _ in range(1000):
        low = 10 ** random.uniform(-42, 6)
        scale = Scale(low, low * (1 + 10 ** random.uniform(-6, 10)), bool(random.integers(2)))
        cells = int(random.integers(45, 200))
        ticks = scale.ticks(cells, stacked=False)
        assert len(ticks) >= 2, scale
        assert [float(label) for _, label in ticks] == [value for value, _ in ticks]
        gaps = np.diff(scale.fraction([value for value, _ in ticks])) * cells
        assert gaps.min() > max(len(label) for _, label in ticks)


def test_limits_ignore_what_the_axis_cannot_show():
    data = [np.array([np.nan, -np.inf, -2, 0, 1e-5, 3, np.inf])]
    assert Scale.fitted(Axis("y"), data) == Scale(-2, 3)
    assert Scale.fitted(Axis("y", log=True), data) == Scale(1e-5, 3, log=True)
    assert Scale.fitted(Axis("y", log=True, low=0, high=1), data) == Scale(1e-5, 1, log=True)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("values", [[], [0], [5, 5], [1e-320], [-1e308, 1e308], [np.nan]])
def test_degenerate_data_still_give_an_axis(values, log):
    scale = Scale.fitted(Axis("y", log=log), [values])
    assert scale.low < scale.high
    assert scale.fraction(scale.high) == 1
    assert labels(scale, 60)


def test_zooming_stops_where_floating_point_does():
    inward = outward = Scale(1, 10, log=True)
    for _ in range(100):
        inward, outward = inward.window(0.25, 0.75), outward.window(-0.5, 1.5)
    assert len(set(labels(inward, 100))) > 1
    assert 0 < outward.low < outward.high < math.inf


def test_numbers_are_short():
    numbers = [0.0, -0.0, 0.25, 1500.0, 1e5, 2.5e6, 1e-42, 1 / 3, -math.inf]
    assert " ".join(map(short_number, numbers)) == "0 0 0.25 1500 1e5 2.5e6 1e-42 0.333333 -inf"


def test_labels_name_what_differs():
    settings = [{"p": 3, "deltap": 1.0}, {"p": 3, "deltap": 0.5, "m0": 1e-10}]
    assert differing(settings) == ["deltap", "m0"]
    assert describe(settings[1], differing(settings)) == "deltap=0.5 m0=1e-10"


def test_control_characters_are_replaced():
    assert printable("é [b]\x1b[2J\x9b\n").isprintable()
    assert printable("é [b]") == "é [b]"
