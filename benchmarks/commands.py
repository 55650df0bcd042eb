"""What each command costs, against the imports that it cannot avoid.

python benchmarks/commands.py [SOLVER ...]

A cold run starts with an empty kernel cache. The yardstick of a run is a process that only imports
the libraries which that run loads.
"""

import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from timing import best_seconds, command_seconds, print_table

import spikescape
from spikescape.plugins.discovery import Plugins

PROGRAM = str(Path(sysconfig.get_path("scripts"), "spikescape"))
SMALL = {"t_max": 30, "n": 50, "points": 11}
NUMERICAL = ("numpy", "scipy", "numba")
OTHERS = ("click", "pluggy", "importlib.metadata", "platformdirs", "psutil", "threadpoolctl")
ROUNDS = 5


def python(code):
    return [sys.executable, "-c", code]


def in_turn(*commands):
    """The best time of each. Taking turns gives all the same share of any noise."""
    rounds = [[command_seconds(command, 1) for command in commands] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def listings():
    for words in (["--help"], ["solvers"]):
        ours, numpy = in_turn([PROGRAM, *words], python("import numpy"))
        yield f"`{words[0]}`", ours, ours / numpy, "≤ 2"


def libraries_loaded_by(call):
    loaded = subprocess.check_output(python(f"{call}; import sys; print(*sys.modules)"), text=True)
    parts = [name for name in loaded.split() if name.count(".") < 2 and "._" not in name]
    public = [name for name in parts if name in NUMERICAL or name.startswith("scipy.")]
    return public, [name for name in OTHERS if name in parts or name == "click"]


def runs(names):
    for name, solver in Plugins().solvers().items():
        if names and name not in names:
            continue
        small = {p.name: SMALL[p.name] for p in solver.parameters if p.name in SMALL}
        command = [PROGRAM, "run", name, *(f"{key}={value}" for key, value in small.items())]
        call = f"import spikescape; spikescape.run({name!r}, **{small})"
        with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
            cold = command_seconds(command, 1)
            numerical, others = libraries_loaded_by(call)
            imports = [python("import " + ", ".join(numerical + more)) for more in (others, [])]
            warm, script, needed, bare = in_turn(command, python(call), *imports)
            again = best_seconds(lambda: spikescape.run(name, **small), 3)  # noqa: B023
        yield f"`{name}`", cold, warm, script, again, warm / needed, "≤ 1.5", warm / bare


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles what it installs
    print_table(["command", "seconds", "÷ import numpy", "target"], listings())
    times = ["cold command, s", "warm command, s", "Python script, s", "Python call, s"]
    ratios = ["warm ÷ its libraries", "target", "warm ÷ NumPy, SciPy and numba alone"]
    print_table(["small run", *times, *ratios], runs(sys.argv[1:]))
