"""Small solvers with exact answers, so that the app's tests depend on no real one."""

import math
import os
import time
from pathlib import Path

from spikescape.plugins import (
    Axis,
    Band,
    Integer,
    Line,
    Output,
    Plot,
    Real,
    Reciprocal,
    Rule,
    Solver,
    SolverError,
    hookimpl,
)

ORDER = Integer("order", 1, "How many half-waves.", low=1, high=50)
RATE = Real("rate", 1.0, "How fast it decays.", low=0, high=100)
LIFETIME = Reciprocal("lifetime", None, "In place of rate.", low=0.01, infinite=True, of="rate")
HEIGHT = Real("height", 1.0, "Where it starts.", low=1e-42, high=1e6, log=True)


def wave(params, context):
    import numpy as np

    t = np.arange(101) / 100
    envelope = params["height"] * np.exp(-params["rate"] * t)
    arrays = {"t": t, "envelope": envelope, "y": envelope * np.cos(math.pi * params["order"] * t)}
    plots = [
        Plot("wave", "A damped wave", Axis("t"), Axis("y"), (Line("t", "y"), Rule("y", 0.0))),
        Plot("decay", "Its envelope", Axis("t"), Axis("a", log=True), (Line("t", "envelope"),)),
    ]
    return Output({"final": envelope[-1], "twice": 2 * params["rate"]}, arrays, plots)


def plane(params, context):
    import numpy as np

    rate = np.linspace(0, 4, 21)
    arrays = {"rate": rate, "edge": 1 + rate, "floor": 0 * rate, "ceiling": 0 * rate + np.inf}
    layers = (
        Band("rate", "floor", "edge", "fades", "red"),
        Band("rate", "edge", "ceiling", "lasts", "green"),
        Line("rate", "edge", "threshold", "dashed"),
    )
    axes = Axis("rate", parameter="rate"), Axis("height", parameter="height")
    return Output({}, arrays, [Plot("plane", "Phases", *axes, layers)])


def gated(params, context):
    """Go as far as the number in the gate file allows, out of 10."""
    import numpy as np

    def output():
        t = np.arange(reached + 1.0)
        plot = Plot("climb", "The climb", Axis("t"), Axis("y"), (Line("t", "y"),))
        return Output({"reached": reached}, {"t": t, "y": t**2}, [plot])

    gate, deadline = Path(os.environ["TOY_GATE"]), time.monotonic() + 120
    while (reached := int(gate.read_text() or 0)) < 10 and time.monotonic() < deadline:
        if reached:
            context.report(reached / 10, "climbing", output)
        else:
            context.report(None, "compiling the kernels")
        time.sleep(0.02)
    return output()


def broken(params, context):
    print("last words \x1b[31m[/tmp/a]")
    raise SolverError("the step fell below 1e-12")


@hookimpl
def spikescape_solvers():
    return [
        Solver("wave", "1", "A damped wave.", [ORDER, RATE, LIFETIME, HEIGHT], wave, ["final"]),
        Solver("plane", "1", "Where the wave fades.", [ORDER], plane),
        Solver("gated", "1", "Waits for its gate.", [ORDER], gated, ["reached"]),
        Solver("broken", "1", "Always fails.", [ORDER], broken),
    ]
