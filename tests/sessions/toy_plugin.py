"""Solvers that are quick, and that misbehave on request."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

from spikescape import plugins as sp


def curve(x, n):
    import numpy as np

    t = np.linspace(0, 1, n)
    plot = sp.Plot(
        "y", "Curve", sp.Axis("t"), sp.Axis("y", log=True), (sp.Line("t", "y"), sp.Rule("x", 0.5))
    )
    return sp.Output({"square": x * x, "absent": None}, {"t": t, "y": x * t}, [plot])


def misbehave(mode):
    if mode == "print":
        print("chatter")
        os.write(1, b"raw chatter\n")
    elif mode == "raise":
        print("about to divide")
        raise ZeroDivisionError("by zero")
    elif mode == "give-up":
        raise sp.SolverError("the step fell to zero", curve(1.0, 3))
    elif mode == "refuse":
        raise sp.ParameterError("n", "does not fit in memory")
    elif mode == "segfault":
        ctypes.string_at(0)
    elif mode == "exit":
        os._exit(3)
    elif mode == "hang":  # in C, holding the GIL, with a child
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        Path("hung").write_text(f"{os.getpid()} {child.pid}")
        ctypes.PyDLL(None).sleep(600)


def toy(params, context):
    misbehave(params["mode"])
    if params["gate"]:
        Path(os.environ["TOY_GATES"], f"waiting-{params['x']:g}").write_text(str(os.getpid()))
    while params["gate"] and not Path(os.environ["TOY_GATES"], str(params["gate"])).exists():
        context.report(0.5, "at the gate", lambda: curve(params["x"], 2))
        time.sleep(0.02)
    if params["mode"] == "rubbish":
        return {"square": 1}
    output = curve(params["x"], params["n"])
    extra = {"pid": os.getpid(), "threads": os.environ.get("NUMBA_NUM_THREADS")}
    if params["data"]:
        extra["content"] = Path(params["data"]).read_text()
    return sp.Output({**output.summary, **extra}, output.arrays, output.plots)


def check(params):
    if params["x"] == 13:
        raise sp.ParameterError("x", "is unlucky")


def count(params, context):
    """Count up to `steps`, slowly, from the checkpoint if there is one."""
    import numpy as np

    saved = context.load_checkpoint()
    start = int(saved["step"]) if saved and saved["step"] <= params["steps"] else 0
    for step in range(start + 1, params["steps"] + 1):
        time.sleep(0.01)
        state = {"step": np.array(step)}
        context.save_checkpoint(state.copy, reached=step, final=step == params["steps"])
    return sp.Output({"start": start})


MODES = ("fine", "print", "raise", "give-up", "refuse", "rubbish", "segfault", "exit", "hang")
TOY = sp.Solver(
    "toy",
    "1",
    "A straight line.",
    [
        sp.Real("x", 1.0, "Slope.", low=0, infinite=True),
        sp.Reciprocal("inv_x", None, "1/x.", of="x"),
        sp.Integer("n", 5, "Points.", low=2),
        sp.Choice("mode", "fine", "How to behave.", choices=MODES),
        sp.Integer("gate", 0, "Wait until the test opens this gate."),
        sp.Reals("marks", [], "A list."),
        sp.Channels("channels", {}, "A table."),
        sp.File("data", None, "A file."),
    ],
    toy,
    key_results=["square"],
    check=check,
)
COUNT = sp.Solver(
    "count",
    "1",
    "Counts.",
    [sp.Integer("steps", 1, "How far."), sp.Integer("seed", 0, "Unused.")],
    count,
    extends=["steps"],
)


@sp.hookimpl
def spikescape_solvers():
    return [TOY, COUNT]
