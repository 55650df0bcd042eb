"""The gradient flow on one core, beside DYNAMITE if you have it, and beside a uniform grid.

python benchmarks/flow.py [--dynamite PATH/RG-Evo] [--longest 1e7] [--plot FILE.png]
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", NUMBA_NUM_THREADS="1")

import argparse
import math
import re
import runpy
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_seconds, print_table

import spikescape
from spikescape.plugins import Axis, Line, Plot
from spikescape.solvers.model import Model

PURE = {"p": 3, "deltap": 1, "delta2": math.inf, "m0": 0}
TARGETS = {1e3: 1500, 1e4: 350, 1e5: 40, 1e6: 3.5}  # DYNAMITE's time to 1e3, over ours to t
SCALING = {
    "2+3": {"p": 3, "deltap": 1, "delta2": 1, "m0": 0},
    "3+4": {"p": 3, "deltap": 4 / 3, "delta2": math.inf, "channels": {4: 1}, "m0": 0},
    "slow escape, 1/Δ₂ = 1.85": {"p": 3, "deltap": 1, "inv_delta2": 1.85, "m0": 1e-10},
}
GRID = "grid -L 256 -s 7 -o 7 -M 1e3 -a 0.7 -D 0.7"
SETTINGS = "-p 3 -q 4 -l 1 -T inf -G 0 -L 256 -e 1e-5 -d 1e-2 -g false -D false -m 10000000"
UNIT = math.sqrt(1 / 3)  # √Q(1): DYNAMITE's times are ours times this, its energies ours over it
euler = runpy.run_path(str(Path(__file__).parents[1] / "tests/flow/euler.py"))["euler"]


@dataclass
class Peer:
    name: str
    t: np.ndarray
    seconds: np.ndarray
    error: float  # in E, at the last time
    power: int  # its cost grows as this power of t

    def cost(self, t: float) -> float:
        if t <= self.t[-1]:
            return float(np.interp(t, self.t, self.seconds))
        earlier = self.t[-1] / 2
        gained = (t**self.power - earlier**self.power) / (
            self.t[-1] ** self.power - earlier**self.power
        )
        return self.cost(earlier) + gained * (self.seconds[-1] - self.cost(earlier))


def flow(**params: object) -> dict:
    return spikescape.run("gradient-flow", **params).summary


def timed(**params: object) -> tuple[float, dict]:
    start = time.perf_counter()
    summary = flow(**params)
    seconds = time.perf_counter() - start
    if seconds < 2:
        seconds = min(seconds, best_seconds(partial(flow, **params)))
    return seconds, summary


def energy_error(t: float, energy: float) -> float:
    return abs(energy - flow(**PURE, t_max=t, tol=1e-10)["energy_final"])


def dynamite(binary: Path) -> Peer:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([binary, *GRID.split()], cwd=folder, check=True, capture_output=True)
        command = [binary, *SETTINGS.split(), "-t", str(1e3 * UNIT), "-o", f"{folder}/out"]
        start, t, seconds = time.perf_counter(), [], []
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout:
                if reached := re.search(r"loop: \d+ time: ([\d.]+)", line):
                    t.append(float(reached[1]) / UNIT)
                    seconds.append(time.perf_counter() - start)
        last = next(Path(folder).glob("out/*/correlation.txt")).read_text().splitlines()[-1].split()
    error = energy_error(float(last[0]) / UNIT, float(last[1]) * UNIT)
    return Peer("DYNAMITE", np.array(t), np.array(seconds), error, power=1)


def uniform_grid() -> Peer:
    t, seconds = np.array([6.25, 12.5, 25, 50, 100]), []
    for t_max in t:
        start = time.perf_counter()
        energy = euler(Model.of({3: 1}), 0, t_max, steps=int(t_max / 0.05))[2]
        seconds.append(time.perf_counter() - start)
    return Peer("uniform grid", t, np.array(seconds), energy_error(t[-1], energy), power=3)


def in_own_process(t_max: float, cores: int) -> tuple[float, float]:
    """Wall seconds and peak MB of `spikescape run`."""
    params = [f"{key}={value}" for key, value in {**PURE, "t_max": t_max}.items()]
    start = time.perf_counter()
    command = [sys.executable, "-m", "spikescape", "run", "gradient-flow", *params]
    quiet, environment = subprocess.DEVNULL, os.environ | {"NUMBA_NUM_THREADS": str(cores)}
    process = subprocess.Popen(command, stdout=quiet, stderr=quiet, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def compare(peer: Peer, ours: dict[float, tuple[float, dict]]) -> None:
    rows = []
    for t, (seconds, summary) in ours.items():
        finer = flow(**PURE, t_max=t, tol=1e-8)
        keys = ("energy_final", "c_t0_final")
        errors = [f"{abs(summary[k] - finer[k]):.0e}" for k in keys]
        ratio = f"{peer.cost(t) / seconds:,.0f}" + ("*" if t > peer.t[-1] * 1.01 else "")
        against_d = f"D/{peer.cost(1e3) / seconds:.3g}" + (
            f" (D/{TARGETS[t]:g})" if t in TARGETS else ""
        )
        rows.append([f"{t:.0e}", seconds, summary["nodes"], *errors, ratio, against_d])
    header = [
        "t",
        "seconds",
        "nodes",
        "error in E",
        "in C(t,0)",
        f"times {peer.name}",
        "time (target)",
    ]
    columns = slice(None if peer.name == "DYNAMITE" else -1)
    print_table(header[columns], (row[columns] for row in rows))


def scaling() -> None:
    times = (1e3, 1e4, 1e5, 1e6)

    def model(name: str) -> list[object]:
        runs = [timed(**SCALING[name], t_max=t) for t in times]
        ours, finer = runs[-1][1], flow(**SCALING[name], t_max=times[-1], tol=1e-8)
        change = max(abs(ours[key] - finer[key]) for key in ours if key.endswith("_final"))
        t_c = f"{abs(ours['t_c'] / finer['t_c'] - 1):.0e}" if ours["t_c"] else ""
        return [name, *(seconds for seconds, _ in runs), f"{change:.0e}", t_c]

    header = ["seconds to", *(f"{t:.0e}" for t in times), "error in final values", "in t_c"]
    print_table(header, map(model, SCALING))


def escapes() -> None:
    def escape(inv_delta2: float) -> list[object]:
        seconds, summary = timed(inv_delta2=inv_delta2, m0=1e-10, t_max=1e12)
        to_escape, _ = timed(inv_delta2=inv_delta2, m0=1e-10, t_max=1.1 * summary["t_c"] + 5)
        tiny, _ = timed(inv_delta2=inv_delta2, m0=1e-100, t_max=1e12)
        return [inv_delta2, f"{summary['t_c']:.5g}", seconds, seconds / to_escape, tiny / seconds]

    header = [
        "1/Δ₂",
        "t_c",
        "seconds to 1e12",
        "over 1.1 t_c + 5",
        "m0 = 1e-100 over 1e-10 (at most 5)",
    ]
    print_table(header, map(escape, (6.0, 2.7, 2.2, 2.05)))


def draw(path: Path, peers: list[Peer], ours: dict[float, tuple[float, dict]]) -> None:
    from spikescape.sessions.export import export_view

    arrays = {"t": np.array(list(ours)), "ours": np.array([s for s, _ in ours.values()])}
    lines = [
        Line("t", "ours", "Spikescape", colour="blue"),
        Line("t", "ours", "", "points", "blue"),
    ]
    for peer, colour in zip(peers, ("orange", "grey"), strict=False):
        beyond = np.geomspace(peer.t[-1], max(ours), 40)
        parts = {"solid": (peer.t, peer.seconds), "dashed": (beyond, [*map(peer.cost, beyond)])}
        for style, (t, seconds) in parts.items():
            name = peer.name + (", extrapolated" if style == "dashed" else "")
            arrays |= {f"t {name}": t, name: np.array(seconds)}
            lines.append(Line(f"t {name}", name, name, style, colour))
    axes = Axis("t", log=True, low=10), Axis("seconds", log=True, low=1e-2, high=1e7)
    export_view(
        Plot("cost", "Cost of the flow on one core, pure p = 3", *axes, tuple(lines)), arrays, path
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dynamite", type=lambda path: Path(path).resolve(strict=True))
    parser.add_argument("--longest", type=float, default=1e6)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()

    # First, while this process is small: a child's peak memory starts at its parent's.
    subprocess.run(
        [sys.executable, "-m", "spikescape", "run", "gradient-flow"],
        capture_output=True,
        check=True,
    )
    settings = dict.fromkeys([(1e6, 1), (options.longest, 1), (options.longest, 2)])
    header = ["command to t", "cores", "seconds", "peak MB"]
    print_table(header, ([*setting, *in_own_process(*setting)] for setting in settings))

    flow(**PURE, t_max=1)
    times = [10.0**n for n in range(1, round(math.log10(options.longest)) + 1)]
    ours = {t: timed(**PURE, t_max=t) for t in times}
    peers = [*([dynamite(options.dynamite)] if options.dynamite else []), uniform_grid()]
    rows = (
        [peer.name, f"{peer.t[-1]:.0f}", peer.seconds[-1], f"{peer.error:.0e}"] for peer in peers
    )
    print_table(["peer", "to t", "seconds", "error in E"], rows)
    compare(peers[0], ours)
    excess = {t: summary["energy_final"] + 2 * 2**0.5 / 3 for t, (_, summary) in ours.items()}
    slopes = -np.diff(np.log10(list(excess.values())))
    header = ["decade up to", *(f"{t:.0e}" for t in times[1:])]
    print_table(header, [["exponent of E + 2√2/3", *(f"{slope:.5f}" for slope in slopes)]])
    scaling()
    escapes()
    if options.plot:
        draw(options.plot, peers, ours)


if __name__ == "__main__":
    main()
