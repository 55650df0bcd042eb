import ast
import math
import shlex

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spikescape.plugins import Channels, Choice, Integer, ParameterError, Real, Reals
from spikescape.sessions.commands import command_line, python_call
from spikescape.sessions.sweeps import Sweep, field_text, single, values_of, written

X = Real("x", 0.0, "", infinite=True)
N = Integer("n", 0, "")
TIMES = Reals("times", [], "")
CHANNELS = Channels("channels", {}, "")


@pytest.mark.parametrize(
    ("parameter", "value", "expected"),
    [
        (X, "2.3, 1/4,inf,", [2.3, 0.25, math.inf]),
        (X, "[1, 2]", [1, 2]),
        (X, "0:0.5:6", [0, 0.1, 0.2, 0.3, 0.4, 0.5]),
        (X, "0.3:-0.3:3", [0.3, 0, -0.3]),
        (X, "1e-42:1e-2:5:log", [1e-42, 1e-32, 1e-22, 1e-12, 1e-2]),
        (X, "-1:-100:3:log", [-1, -10, -100]),
        (X, "7, 1:2:2", [7, 1, 2]),
        (X, ["1:2:2", 2, "1/2"], [1, 2, 0.5]),
        (X, np.array([1, 2.5]), [1, 2.5]),
        (X, np.array(2.5), [2.5]),
        (N, range(3), [0, 1, 2]),
        (N, "3:9:4", [3, 5, 7, 9]),
        (N, "1:10:4:log", [1, 2, 5, 10]),
        (TIMES, "1,10", [[1, 10]]),
        (TIMES, [1, 10], [[1, 10]]),
        (TIMES, [], [[]]),
        (TIMES, "1:100:3:log", [[1, 10, 100]]),
        (TIMES, "1,10;2", [[1, 10], [2]]),
        (TIMES, [[1, 10], [2]], [[1, 10], [2]]),
        (CHANNELS, "4:1,5=2", [{"4": 1, "5": 2}]),
        (CHANNELS, [{4: 1}, {}], [{"4": 1}, {}]),
        (Choice("c", "a", "", choices=("a", "b")), "b,a", ["b", "a"]),
    ],
)
def test_a_value_reads_the_same_when_typed_saved_and_shown(parameter, value, expected):
    assert values_of(parameter, value) == expected
    saved = written(parameter, value)
    assert values_of(parameter, saved) == expected
    assert values_of(parameter, field_text(parameter, saved)) == expected


@pytest.mark.parametrize(
    ("parameter", "value", "cause"),
    [
        (X, "1:2", "lo:hi:n"),
        (X, "1:2:0.1", "n counts the values"),
        (X, "1:2:1", "at least 2"),
        (X, "0:1:3:log", "cannot reach or cross 0"),
        (X, "1:inf:3", "finite"),
        (X, "0,5:2:4", "ambiguous"),
        (X, "1,,2", "takes a number"),
        (X, "1,nan", "takes a number"),
        (X, [], "empty list"),
        (X, "0:1:1000000000000", "at most 100,000"),
        (X, range(10**12), "at most 100,000"),
        (N, "1:2:3", "not whole"),
    ],
)
def test_bad_sweeps_name_the_field_and_the_cause(parameter, value, cause):
    with pytest.raises(ParameterError, match=f"^{parameter.name}: .*{cause}"):
        values_of(parameter, value)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.floats(1e-50, 1), st.floats(2, 1e50), st.integers(2, 40))
def test_ranges_agree_with_numpy_and_hit_their_ends(low, high, count):
    for suffix, spaced in (("", np.linspace), (":log", np.geomspace)):
        values = values_of(X, f"{low}:{high}:{count}{suffix}")
        assert values == pytest.approx(spaced(low, high, count), rel=1e-12, abs=0)
        assert (values[0], values[-1]) == (low, high)


def test_several_sweeps_make_a_product(plugins):
    sweep = Sweep(plugins.solver("toy"), {"x": "1,2", "gate": 0, "n": [3, 4]})
    assert (sweep.size, sweep.swept) == (4, ("x", "n"))
    assert [(p["x"], p["n"]) for p in sweep.points()] == [(1, 3), (1, 4), (2, 3), (2, 4)]
    with pytest.raises(ParameterError, match=r"x × n: .*not 1,000,000"):
        Sweep(plugins.solver("toy"), {"x": "1:2:1000", "n": "2:1001:1000"})


@pytest.mark.parametrize("text", ["1,5", "1,1", "0,0"])
def test_a_single_run_calls_a_decimal_comma_ambiguous(plugins, text):
    with pytest.raises(ParameterError, match=f"x: {text} is ambiguous: write {text[0]}.{text[2]}"):
        single(plugins.solver("toy"), {"x": text})


def test_shown_commands_ask_for_the_same_runs(plugins):
    toy = plugins.solver("toy")
    asked = {"x": [0.1, math.inf], "marks": [1, 2], "channels": {4: 1}, "data": "it's $(é) a,b"}
    points = list(Sweep(toy, asked).points())

    words = shlex.split(command_line(toy, asked, plugins))
    assert words[:3] + words[-2:] == ["spikescape", "sweep", "toy", "--plugin", str(*plugins.files)]
    assert list(Sweep(toy, dict(word.split("=", 1) for word in words[3:-2])).points()) == points

    call = ast.parse(python_call(toy, asked), mode="eval").body
    keywords = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    assert list(Sweep(toy, keywords).points()) == points


def test_shown_commands_hold_no_control_characters(plugins):
    toy, asked = plugins.solver("toy"), {"data": "a\x1b[2Jb"}
    assert command_line(toy, asked) == r"spikescape run toy $'data=a\x1b[2Jb'"
    assert python_call(toy, asked) == r"""spikescape.run("toy", data='a\x1b[2Jb')"""
