"""What each command costs, against the imports that it cannot avoid.

    python benchmarks/commands.py [--cold]

The yardstick of a run is a process that only imports the libraries which that run loads. --cold
also times each solver from an empty kernel cache, which takes a minute more.
"""

import os
import subprocess
import sys
import sysconfig
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

from timing import best_seconds, command_seconds, print_table

import spikescape
from spikescape.plugins.discovery import Plugins

PROGRAM = str(Path(sysconfig.get_path("scripts"), "spikescape"))
SMALL = {"t_max": 30, "n": 50, "points": 11, "flow_points": 2}
SMALLER = {"convergence-time": {"points": 2}}  # each of its points is a whole flow
LARGE = {
    "gradient-flow": {"p": 4, "inv_delta2": 1.1, "m0": 1e-5, "t_max": 2e5},
    "kac-rice": {"p": 17, "points": 100_000},
    "state-evolution": {"p": 9, "temperature": 0.3, "inv_delta2": 1.6181, "m0": 1e-100},
    "spinodals": {"p": 29, "deltap": 1e-3, "channels": "4=1,7=2"},
    "phase-diagram": {"p": 7, "points": 2000},
    "convergence-time": {"p": 4, "points": 20},
    "error-curve": {"p": 5, "flow_points": 30},
    "finite-amp": {"n": 600, "m0": 0.2},
    "finite-descent": {"n": 400, "m0": 0.2},
}
NUMERICAL = ("numpy", "scipy", "numba")
OTHERS = ("pluggy", "importlib.metadata", "platformdirs", "psutil", "threadpoolctl")


def python(code):
    return [sys.executable, "-c", code]


def in_turn(*commands, rounds=3):
    """The best time of each. Taking turns gives all the same share of any noise."""
    times = [[command_seconds(command, 1) for command in commands] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def listings():
    for word in ("--help", "solvers"):
        ours, numpy = in_turn([PROGRAM, word], python("import numpy"), rounds=7)
        yield f"`{word}`", ours, ours / numpy, "≤ 2"


def small_runs():
    """Each solver's name, command line and Python call."""
    for name, solver in Plugins().solvers().items():
        small = {p.name: SMALL[p.name] for p in solver.parameters if p.name in SMALL}
        small |= SMALLER.get(name, {})
        yield name, [PROGRAM, "run", name, *(f"{k}={v}" for k, v in small.items())], small


def warm_runs():
    for name, command, small in small_runs():
        call = f"import spikescape; spikescape.run({name!r}, **{small})"
        listing = python(f"{call}; import sys; print(*sys.modules)")
        command_seconds(command, 1)  # a run that compiles loads more than a warm one
        loaded = subprocess.check_output(listing, text=True).split()
        parts = [m for m in loaded if m.startswith("scipy.") and m.count(".") == 1 and "_" not in m]
        numerical = [module for module in NUMERICAL if module in loaded] + parts
        others = ["click", *(module for module in OTHERS if module in loaded)]
        imports = [python("import " + ", ".join(numerical + more)) for more in (others, [])]
        warm, script, needed, bare = in_turn(command, python(call), *imports, rounds=15)
        again = best_seconds(partial(spikescape.run, name, **small), 3)
        yield f"`{name}`", warm, script, again, warm / needed, "≤ 1.5", warm / bare


def large_runs(scratch):
    """A run in a session takes the app's path: a detached worker, progress, and saved files."""
    for name, large in LARGE.items():
        call = best_seconds(partial(spikescape.run, name, **large), 2)
        command = [PROGRAM, "run", name, *(f"{k}={v}" for k, v in large.items())]
        saved = [*command, "--session", f"{scratch}/{name}"]
        yield f"`{name}`", call, command_seconds(command, 2), command_seconds(saved, 1)


def cold_runs():
    for name, command, _ in small_runs():
        with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
            cold, warm = command_seconds(command, 1), command_seconds(command, 1)
        yield f"`{name}`", cold, cold / warm


def session_commands(scratch):
    numpy = command_seconds(python("import numpy"))
    small, large = f"{scratch}/small", f"{scratch}/large"
    for folder, size in ((small, 10), (large, 2000)):
        spikescape.sweep("state-evolution", inv_delta2=f"2:3:{size}", session=folder, name="all")
        spikescape.run("state-evolution", session=folder, name="one")
    for words in (
        "run state-evolution --session {}",
        "compute {}",
        "list {}",
        "list {} --csv",
        "show {} one",
        "export {} one --format csv",
        "export {} one --format png",
    ):
        commands = ([PROGRAM, *words.format(folder).split()] for folder in (small, large))
        yield f"`{words.format('DIR')}`", *(time / numpy for time in in_turn(*commands, rounds=2))


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles what it installs
    print_table(["command", "seconds", "÷ import numpy", "target"], listings())
    times = ["command, s", "Python script, s", "further Python call, s"]
    ratios = ["command ÷ its libraries", "target", "÷ NumPy, SciPy and numba alone"]
    print_table(["small warm run", *times, *ratios], warm_runs())
    with tempfile.TemporaryDirectory() as scratch:
        ways = ["Python call, s", "command, s", "in a session, s"]
        print_table(["large warm run", *ways], large_runs(scratch))
        print_table(["÷ import numpy", "10 runs", "2,000 runs"], session_commands(scratch))
    if "--cold" in sys.argv:
        print_table(["small cold run", "seconds", "÷ warm"], cold_runs())
