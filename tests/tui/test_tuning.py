import math
import random

import pytest

from spikescape.plugins import Choice, Flag, Integer, Real
from spikescape.plugins.model import DELTAP, INV_DELTA2, overlap
from spikescape.sessions.session import Session
from spikescape.tui.stepping import COARSE, FINE, NORMAL, Dial


def turned(parameter, start, *sizes):
    dial = Dial(parameter, start)
    for size in sizes:
        dial = dial.turned(size)
    return dial.value


@pytest.mark.parametrize(
    ("parameter", "start", "sizes", "expected"),
    [
        (INV_DELTA2, 2.7, [NORMAL] * 3, 3.0),
        (INV_DELTA2, 2.7, [-FINE, COARSE], 3.69),
        (INV_DELTA2, 0.5, [-COARSE] * 9, 0.0),
        (DELTAP, 1.0, [NORMAL], 1.12),
        (DELTAP, math.inf, [-NORMAL], 1.0),
        (DELTAP, math.inf, [NORMAL], math.inf),
        (overlap(None, ""), 1e-10, [-COARSE] * 2, 1e-12),
        (overlap(None, ""), -0.1, [COARSE], -0.01),
        (overlap(None, ""), 0.95, [NORMAL] * 2, 1.0),
        (Real("x", None, "", low=2, high=3), None, [NORMAL], 2.0),
        (Integer("p", 3, "", low=3), 3, [-NORMAL, NORMAL], 4),
        (Integer("n", 1, ""), 500, [NORMAL, FINE], 511),
        (Flag("on", False, ""), False, [-NORMAL], True),
        (Choice("c", "a", "", choices=("a", "b", "c")), "c", [NORMAL], "a"),
    ],
)
def test_steps_are_round_and_stay_in_bounds(parameter, start, sizes, expected):
    assert turned(parameter, start, *sizes) == expected


@pytest.mark.parametrize("log", [False, True])
def test_stepping_back_returns_exactly(log):
    generator = random.Random(0)
    for _ in range(200):
        start = generator.choice([-1, 1]) * 10 ** generator.uniform(-40, 6)
        sizes = generator.choices([FINE, NORMAL, COARSE], k=5)
        parameter = Real("x", 1.0, "", log=log)
        assert turned(parameter, start, *sizes) > start
        assert turned(parameter, start, *sizes, *(-size for size in sizes)) == start


async def test_the_plot_follows_and_one_key_keeps_the_result(visit, monkeypatch):
    async with visit() as user:
        await user.press("t")
        await user.sees("‹ 0.5 ›")
        await user.press(*["right"] * 10)
        await user.sees("‹ 0.6 ›", f"{math.exp(-0.6):.7f}")
        assert user.app.screen.plot.figure.arrays["envelope"][-1] == pytest.approx(math.exp(-0.6))
        assert len(user.saved) == 5
        with monkeypatch.context() as patch:
            patch.delattr(Session, "submit")  # what is kept must not be computed again
            await user.press("enter")
        await user.sees("Kept as slow-2")
        await user.press("=")
        await user.sees("How fast it decays.")
        await user.type("200")
        await user.press("enter")
        await user.sees("takes a number from 0 to 100")
        await user.type("7")
        await user.press("enter", "enter", "escape")  # kept before its result is there
        await user.sees("Runs", "─ slow-3 ─", "9.11882e-4", "0.548812")
        assert [user.saved[name]["rate"] for name in ("slow-2", "slow-3")] == [0.6, 7]


async def test_a_failure_while_tuning_is_shown_and_cannot_be_kept(visit):
    async with visit() as user:
        await user.press("G", "t")
        await user.sees("tuning doomed", "the step fell below 1e-12")
        await user.press("enter")
        await user.sees("no result to keep")
        assert len(user.saved) == 5
