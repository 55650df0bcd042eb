"""The app's speed: its start, a large session against a small one, a long curve against a short.

The app runs in a real pseudo-terminal. Each time ends when the answer has reached the terminal:
opening ends once the table shows statuses, and moving once the details are those of the next run.
"""

import fcntl
import os
import select
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from timing import best_seconds, print_table

from spikescape.plugins import Axis, Line, Plot
from spikescape.plugins.render.look import Look
from spikescape.plugins.render.terminal import draw
from spikescape.sessions.compute import compute
from spikescape.sessions.session import Session

REPEATS = 4
SOLVER = 'solver = "state-evolution"'
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("ready")
Empty().run()
"""
SPIKESCAPE = "from spikescape.cli import main; main()"


class Terminal:
    def __init__(self, code: str, *arguments: str) -> None:
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 40, 140, 0, 0))
        self.since = time.perf_counter()
        command = [sys.executable, "-c", code, *arguments]
        self.process = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave)
        os.close(slave)

    def seconds_until(self, text: str, keys: str = "") -> float:
        """From the keys, or else from the start."""
        if keys:
            self.since = time.perf_counter()
            os.write(self.master, keys.encode())
        output = b""
        while text.encode() not in output:
            if not select.select([self.master], [], [], 30)[0]:
                raise TimeoutError(f"{text!r} never showed")
            output += os.read(self.master, 1 << 16)
        return time.perf_counter() - self.since

    def rest(self, seconds: float) -> None:
        while select.select([self.master], [], [], seconds)[0]:
            os.read(self.master, 1 << 16)

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        os.close(self.master)


def as_entries(runs: int) -> str:
    points = ((1 + n // 5 / 1000, 3 + n % 5) for n in range(runs))
    return "format = 1\n" + "".join(
        f'[runs."deltap={deltap:g} p={p}"]\n{SOLVER}\ndeltap = {deltap:g}\np = {p}\n'
        for deltap, p in points
    )


def as_sweep(runs: int) -> str:
    """The same runs, so they have the same results."""
    deltap = f"1:{1 + (runs // 5 - 1) / 1000:g}:{runs // 5}"
    return f'format = 1\n[runs.scan]\n{SOLVER}\ndeltap = "{deltap}"\np = "3:7:5"\n'


def empty_start() -> dict[str, float]:
    with closing(Terminal(EMPTY_APP)) as terminal:
        return {"opening": terminal.seconds_until("ready")}


def visit(folder: Path, sweep: bool) -> dict[str, float]:
    with closing(Terminal(SPIKESCAPE, "open", str(folder))) as terminal:
        return browse(terminal, sweep)


def browse(terminal: Terminal, sweep: bool) -> dict[str, float]:
    times = {"opening": terminal.seconds_until("done")}
    times["first plot"] = terminal.seconds_until("┤")
    terminal.rest(0.7)
    if sweep:
        terminal.seconds_until("deltap=1 p=3 \x1b", "\rj")
    moves, filters = [], []
    for p in range(4, 8):  # until the run's name heads the pane of details
        terminal.rest(0.05)
        moves.append(terminal.seconds_until(f"deltap=1 p={p} \x1b", "j"))
    terminal.seconds_until("p=\x1b", "/deltap>1.0075 p=")
    for p in range(4, 8):
        terminal.rest(0.15)
        first_match = f" 1.008 {p} " if sweep else f"deltap=1.008 p={p}"
        filters.append(terminal.seconds_until(first_match, str(p)))
        os.write(terminal.master, b"\x7f")
    return times | {"moving": min(moves), "filtering": min(filters)}


def drawing_seconds(points: int) -> float:
    t = np.linspace(0, 100, points)
    arrays = {"t": t, "y": np.sin(t / 3) + 4 * (np.arange(points) == points // 3)}
    plot = Plot("curve", "", Axis("t"), Axis("y"), (Line("t", "y"),))
    return best_seconds(lambda: draw(plot, arrays, 138, 36, Look()), 20)


def comparisons(scratch: Path) -> Iterator[tuple[str, str, float, float, object]]:
    folders = {runs: scratch / str(runs) for runs in (50, 5000)}
    for runs, folder in folders.items():
        folder.mkdir()
        (folder / "session.toml").write_text(as_sweep(runs))
        with Session(folder) as session:
            compute(session)
    for shape, write in (("5,000 entries", as_entries), ("a sweep of 5,000", as_sweep)):
        for runs, folder in folders.items():
            (folder / "session.toml").write_text(write(runs))
        # Taking turns lets a change in the machine's load fall on all of them alike.
        turns = [
            [empty_start(), *(visit(folder, write is as_sweep) for folder in folders.values())]
            for _ in range(REPEATS)
        ]
        empty, small, large = (
            {name: min(times[name] for times in each) for name in each[0]}
            for each in zip(*turns, strict=True)
        )
        if write is as_entries:
            yield "first screen", "an empty Textual app", small["opening"], empty["opening"], 2
            yield (
                "first plot",
                "an empty Textual app",
                small["first plot"],
                empty["opening"],
                "none",
            )
        for name in ("opening", "filtering", "moving"):
            yield f"{name}, {shape}", "50 runs", large[name], small[name], 2
    yield (
        "drawing 1e6 points",
        "1e3 points",
        drawing_seconds(10**6),
        drawing_seconds(1000),
        "about 1",
    )


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles what it installs
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(XDG_STATE_HOME=scratch, TERM="xterm-256color")
        print_table(
            ("what", "against", "ms", "ms of the other", "ratio", "target"),
            (
                (what, other, round(1e3 * ours), round(1e3 * theirs), ours / theirs, target)
                for what, other, ours, theirs, target in comparisons(Path(scratch))
            ),
        )


if __name__ == "__main__":
    main()
