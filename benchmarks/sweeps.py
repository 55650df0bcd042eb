"""Sweeps against a bare loop and against one core, and how soon a hung run is cancelled.

python benchmarks/sweeps.py
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from timing import command_seconds, print_table

from spikescape.plugins.discovery import Plugins
from spikescape.sessions.session import Session

PLUGIN = """
import ctypes, time
from spikescape import plugins as sp

def solve(params, context):
    import numpy as np

    until = time.process_time() + params["work"]
    while time.process_time() < until:
        pass
    if params["hang"]:
        context.report(0.5)
        ctypes.PyDLL(None).sleep(60)
    t = np.linspace(0, 1, 100)
    plot = sp.Plot("m", "Overlap", sp.Axis("t"), sp.Axis("m"), (sp.Line("t", "m"),))
    return sp.Output({"m_final": params["x"]}, {"t": t, "m": params["x"] * t}, [plot])

@sp.hookimpl
def spikescape_solvers():
    parameters = [sp.Real("x", 0, ""), sp.Real("work", 0, ""), sp.Flag("hang", False, "")]
    return [sp.Solver("line", "1", "", parameters, solve)]
"""

# It writes the same two files a run, but with no checks, hashes, plots or atomic renames.
BARE_LOOP = """
import sys, tempfile
import numpy as np
from spikescape.plugins import Context
from spikescape.plugins.discovery import Plugins

folder, plugin, name, key, *settings = sys.argv[1:]
solver, out = Plugins([plugin]).solver(name), tempfile.mkdtemp(dir=folder)
fixed = dict(setting.split("=") for setting in settings)
for i, value in enumerate(np.linspace(1, 3, 1000)):
    params = solver.resolve({key: value, **fixed})
    output = solver.solve(solver.arguments(params), Context())
    np.savez(f"{out}/{i}.npz", **output.arrays)
    with open(f"{out}/{i}.toml", "w") as file:
        file.writelines(f"{k} = {v!r}\\n" for k, v in {**params, **output.summary}.items())
"""

SPIKESCAPE = shutil.which("spikescape", path=Path(sys.executable).parent) or "spikescape"


def sweep_seconds(folder: Path, *arguments: object, repeats: int = 3) -> float:
    command = [SPIKESCAPE, "sweep", *map(str, arguments), "--session"]
    return min(command_seconds([*command, tempfile.mkdtemp(dir=folder)], 1) for _ in range(repeats))


def tiny_runs(folder: Path, plugin: Path, solver: str, key: str, *settings: str) -> float:
    bare = [sys.executable, "-c", BARE_LOOP, str(folder), str(plugin), solver, key, *settings]
    ours = sweep_seconds(folder, solver, f"{key}=1:3:1000", *settings, "--plugin", plugin)
    return ours / command_seconds(bare, 3)


def speed_up(folder: Path, plugin: Path) -> float:
    arguments = ("line", "x=1:12:12", "work=1", "--plugin", plugin, "--jobs")
    one, two = (sweep_seconds(folder, *arguments, jobs, repeats=1) for jobs in (1, 2))
    return one / two


def cancel_seconds(folder: Path, plugin: Path) -> float:
    with Session(folder / "hung", Plugins([plugin]), create=True) as session:
        (run,) = session.submit(session.add("line", {"hang": True}).runs)
        while not ((progress := session.active()[run.key]) and progress.fraction):
            time.sleep(0.01)
            session.refresh()
        started = time.perf_counter()
        session.cancel([run])
        while session.active():
            time.sleep(0.002)
            session.refresh()
        return time.perf_counter() - started


def rows(folder: Path) -> Iterator[tuple[str, float, str]]:
    (plugin := folder / "line.py").write_text(PLUGIN)
    for what, *words in (
        ("state-evolution, the quickest solver", "state-evolution", "inv_delta2"),
        ("0.2 ms of work", "line", "x", "work=2e-4"),
        ("no work", "line", "x"),
    ):
        yield f"1,000 runs of {what} / a bare loop", tiny_runs(folder, plugin, *words), "≤ 2"
    yield "12 one-second runs: 1 worker / 2 workers", speed_up(folder, plugin), "≥ 1.8"
    yield "cancelling a hung plugin / 1 s", cancel_seconds(folder, plugin), "≤ 1"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # As in an installed package, modules are compiled once rather than by every process.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = scratch
        print_table(("time", "ratio", "target"), rows(Path(scratch)))
