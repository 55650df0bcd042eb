"""The real command in a real pseudo-terminal."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import time
import tomllib

import psutil
import pytest

from spikescape.plugins.discovery import Plugins
from spikescape.sessions.session import Session

PATIENCE = 60
# It takes the terminal as its own, as a login shell does, so that closing it is a hang-up.
LOGIN = "import os; os.login_tty(0); from spikescape.cli import main; main()"


class Terminal:
    def __init__(self, arguments, environment):
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        unset = ("COLORTERM", "COLUMNS", "LINES")
        inherited = {name: value for name, value in os.environ.items() if name not in unset}
        self.process = subprocess.Popen(
            [sys.executable, "-c", LOGIN, *map(str, arguments)],
            stdin=slave,
            env=inherited | {"TERM": "xterm", "LC_ALL": "C.UTF-8"} | environment,
        )
        os.close(slave)
        self.output = b""

    def read(self, seconds):
        ready = select.select([self.master], [], [], seconds)[0]
        self.output += (news := os.read(self.master, 1 << 16) if ready else b"")
        return news

    def sees(self, *texts):
        deadline = time.monotonic() + PATIENCE
        while not all(text.encode() in self.output for text in texts):
            assert time.monotonic() < deadline, self.output[-3000:].decode(errors="replace")
            self.read(0.1)

    def press(self, keys):
        os.write(self.master, keys.encode())

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
            self.master = None
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()


@pytest.fixture
def terminal(demo, toys):
    opened = []

    def start(*options, **environment):
        arguments = ["open", demo, "--plugin", toys, "--jobs", 1, *options]
        opened.append(Terminal(arguments, environment))
        return opened[-1]

    yield start
    for each in opened:
        each.hang_up()


def test_the_queue_outlives_the_terminal(terminal, demo, gate, toys):
    (demo / "session.toml").write_text('format = 1\n[runs.a]\nsolver = "gated"\norder = "1:3:3"\n')
    gate.write_text("4")
    first = terminal()
    first.sees("3/3 new")
    first.press("r")
    first.sees("1 running, 2 queued", "The climb")
    first.hang_up()
    assert first.process.returncode != 0

    second = terminal()
    second.sees("1 running, 2 queued", "15┤")
    gate.write_text("9")
    second.sees("80┤")
    second.hang_up()

    gate.write_text("10")
    with Session(demo, Plugins([toys])) as session:
        deadline = time.monotonic() + PATIENCE
        while session.active():
            assert time.monotonic() < deadline
            time.sleep(0.05)
            session.refresh()
        assert [session.state(run).summary for run in session.runs()] == [{"reached": 10}] * 3
    terminal().sees("3/3 done")


def test_an_idle_app_sends_nothing_even_with_a_field_open(terminal):
    app = terminal()
    app.sees("0.6065307")
    app.press("/")
    app.sees("comparisons")
    deadline, process = time.monotonic() + PATIENCE, psutil.Process(app.process.pid)
    while True:  # a blinking cursor or a ticking clock would never leave it quiet for this long
        before = sum(process.cpu_times()[:2])
        if not app.read(2):
            break
        assert time.monotonic() < deadline
    assert sum(process.cpu_times()[:2]) - before < 0.2
    codes = re.findall(rb"\x1b\[([\d;]*)m", app.output)
    assert any(b"94" in code for code in codes)
    assert not any(re.search(rb"[34]8;[25];", code) for code in codes)  # TERM=xterm has 16 colours


def test_no_colour_no_braille_and_the_editor(terminal, tmp_path):
    editor = tmp_path / "my editor"
    editor.write_text('#!/bin/sh\nprintf \'[runs.typed]\\nsolver = "wave"\\n\' >> "$1"\n')
    editor.chmod(0o755)
    app = terminal("--plain", NO_COLOR="1", COLORTERM="truecolor", VISUAL=f"'{editor}'")
    app.sees("0.6065307", "***")
    app.press("E")
    app.sees("1/6")
    text = app.output.decode(errors="ignore")
    codes = ";".join(re.findall(r"\x1b\[([\d;]*)m", text)).split(";")
    assert set(codes) <= {"", "0", "1", "2", "4", "7", "39", "49"}
    assert not re.search("[\u2800-\u28ff]", text)
    app.press("q")
    app.sees("\x1b[?1049l")
    assert app.process.wait(PATIENCE) == 0


def test_keys_in_one_burst_act_as_if_typed_one_by_one(terminal, demo):
    app = terminal()
    app.sees("Runs")
    app.press("/done\rnwave\rburst\t\t\t2.75\r")
    app.sees("0.06392786")
    runs = tomllib.loads((demo / "session.toml").read_text())["runs"]
    assert len(runs) == 6 and runs["burst"] == {"solver": "wave", "rate": 2.75}


def test_the_app_ends_with_its_terminal_even_if_the_signal_is_ignored(terminal):
    usual = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        app = terminal()
    finally:
        signal.signal(signal.SIGHUP, usual)
    app.sees("Runs")
    app.hang_up()
    assert app.process.returncode == 128 + signal.SIGHUP
