"""The app's speed: its start, a large session against a small one, a long curve against a short.

The app runs in a real pseudo-terminal. Each time ends when the answer has reached the terminal.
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
from pathlib import Path

import numpy as np
from timing import best_seconds, print_table

from spikescape.plugins import Axis, Line, Plot
from spikescape.plugins.render.look import Look
from spikescape.plugins.render.terminal import draw
from spikescape.sessions.compute import compute
from spikescape.sessions.session import Session

REPEATS = 5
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


def make_session(folder: Path, runs: int) -> None:
    """Separate entries, each with its result: the heaviest way to hold so many runs."""
    folder.mkdir()
    entries = (
        f'[runs.run-{n}]\nsolver = "state-evolution"\np = {3 + n % 4}\ndeltap = {1 + n / 1000}\n'
        for n in range(runs)
    )
    (folder / "session.toml").write_text("format = 1\n" + "\n".join(entries))
    with Session(folder) as session:
        compute(session)


def empty_start() -> float:
    terminal = Terminal(EMPTY_APP)
    seconds = terminal.seconds_until("ready")
    terminal.close()
    return seconds


def visit(folder: Path) -> dict[str, float]:
    terminal = Terminal(SPIKESCAPE, "open", str(folder))
    times = {"opening": terminal.seconds_until("run-5"), "first plot": terminal.seconds_until("┤")}
    terminal.rest(1.5)
    moves = []
    for line in range(1, 6):
        moves.append(terminal.seconds_until(f" run-{line} \x1b", "j"))
        terminal.rest(0.05)
    terminal.seconds_until("comparisons", "/")
    terminal.seconds_until("p=4", "deltap>1.01 p=4")
    filters = []
    for keys, first_match in (("\x7f", "run-12"), ("6", "run-35")) * 3:
        terminal.rest(0.1)
        filters.append(terminal.seconds_until(first_match, keys))
    terminal.close()
    return times | {"moving": min(moves), "filtering": min(filters[1::2])}


def drawing_seconds(points: int) -> float:
    t = np.linspace(0, 100, points)
    arrays = {"t": t, "y": np.sin(t / 3) + 4 * (np.arange(points) == points // 3)}
    plot = Plot("curve", "", Axis("t"), Axis("y"), (Line("t", "y"),))
    return best_seconds(lambda: draw(plot, arrays, 138, 36, Look()), 20)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(XDG_STATE_HOME=scratch, TERM="xterm-256color")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles what it installs
        best = {}
        for runs in (50, 5000):
            make_session(folder := Path(scratch, str(runs)), runs)
            visits = [visit(folder) for _ in range(REPEATS)]
            best[runs] = {name: min(each[name] for each in visits) for name in visits[0]}
        empty = min(empty_start() for _ in range(REPEATS))
    small, large = best[50], best[5000]
    rows = [
        ("first screen", "an empty Textual app", small["opening"], empty, 2),
        ("first plot", "an empty Textual app", small["first plot"], empty, "none"),
        *(
            (f"{name}, 5,000 runs", "50 runs", large[name], small[name], 2)
            for name in ("opening", "filtering", "moving")
        ),
        (
            "drawing 1e6 points",
            "1e3 points",
            drawing_seconds(10**6),
            drawing_seconds(1000),
            "about 1",
        ),
    ]
    print_table(
        ("what", "against", "ms", "ms of the other", "ratio", "target"),
        ((what, other, 1e3 * a, 1e3 * b, a / b, target) for what, other, a, b, target in rows),
    )


if __name__ == "__main__":
    main()
