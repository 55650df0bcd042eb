"""A quick solver with exact results, which misbehaves on request."""

import atexit
import itertools
import os
import signal
from pathlib import Path

from spikescape.plugins import (
    Axis,
    Choice,
    Line,
    Output,
    Plot,
    Real,
    Solver,
    SolverError,
    hookimpl,
)

MODES = ("fine", "prints", "raises", "crashes", "hangs", "rubbish", "gives-up")

if os.environ.get("TOY_NOISY"):
    print("noise on import")
    os.write(1, b"noise from C\n")
    atexit.register(print, "noise on exit")


def solve(params, context):
    slope, mode = params["slope"], params["mode"]
    if calls := os.environ.get("TOY_CALLS"):
        with Path(calls).open("a") as file:
            file.write(f"{os.getpid()}\n")
    x = [0.0, 1.0, 2.0]
    layers = (Line("x", "y", "straight"), Line("x", "x", "diagonal", "dashed"))
    output = Output(
        {"third": slope / 3, "absent": None, "endless": float("inf"), "words": "=1+1 \x1b[2J"},
        {"x": x, "y": [slope * at for at in x], "gap": [float("nan")], "grid": [[1, 2], [3, 4]]},
        [Plot("line", "A line", Axis("x"), Axis("y"), layers)],
    )
    if mode == "prints":
        print("noise while solving")
        os.write(1, b"noise from C\n")
    elif mode == "raises":
        raise KeyError("oops")
    elif mode == "crashes":
        os.kill(os.getpid(), signal.SIGKILL)
    elif mode == "hangs":
        sum(itertools.repeat(0))  # like a numba kernel, this never lets Python see a signal
    elif mode == "gives-up":
        raise SolverError("cannot meet the tolerance", output)
    return "rubbish" if mode == "rubbish" else output


PARAMETERS = [
    Real("slope", 1.0, "The slope."),
    Choice("mode", "fine", "How to behave.", choices=MODES),
]


@hookimpl
def spikescape_solvers():
    return [Solver("toy", "1", "A straight line.", PARAMETERS, solve, key_results=["third"])]
