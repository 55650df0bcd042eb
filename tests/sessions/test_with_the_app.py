"""Real apps, each in a process and a terminal of its own, beside the command line and an editor."""

import os
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

from spikescape.sessions.compute import compute


class App:
    def __init__(self, command):
        self.screen = b""
        self.keyboard, terminal = os.openpty()
        environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        self.process = subprocess.Popen(command, env=environment, **streams)
        os.close(terminal)
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self):
        with suppress(OSError):  # how a terminal reports its end
            while news := os.read(self.keyboard, 1 << 16):
                self.screen += news

    def add_run(self, name, x):
        os.write(self.keyboard, f"ntoy\r\x05\x15{name}\t\t\x05\x15{x}\r".encode())


@pytest.fixture
def command(session):
    program = [sys.executable, "-m", "spikescape", "--plugin", session.plugins.files[0]]
    return lambda *words: [*program, *words]


@pytest.fixture
def apps(session, command, wait_for):
    session.add("toy", {"x": 99}, name="first")
    apps = [App(command("open", session.folder)) for _ in range(2)]
    try:
        wait_for(lambda: all(b"first" in app.screen for app in apps))
        yield apps
    finally:
        for app in apps:
            app.process.kill()
            app.process.wait()
            app.reader.join()
            os.close(app.keyboard)


def test_two_apps_a_sweep_and_a_hand_edit_lose_nothing(session, apps, command, statuses, wait_for):
    words = command("sweep", "toy", "x=20:59:40", "--name", "sweep", "--session", session.folder)
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as sweep:
        for number in range(3):
            apps[0].add_run(f"a{number}", number)
            apps[1].add_run(f"b{number}", 20 + number)  # which the sweep asks for too
            with session.file.open("a") as file:
                file.write(f'\n# mine\n[runs.hand{number}]\nsolver = "toy"\nx = {number}\n')
    assert sweep.returncode == 0
    starts = {"a": 0, "b": 20, "hand": 0}
    expected = {f"{who}{i}": start + i for who, start in starts.items() for i in range(3)}
    expected |= {"first": 99, "sweep": "20:59:40"}
    wait_for(lambda: statuses(session) == ["new"] + ["done"] * 49)
    assert {name: entry.given.get("x", 1) for name, entry in session.entries.items()} == expected
    assert session.file.read_text().count("# mine") == 3
    assert compute(session).skipped == 49
    assert all(session.result(r).summary["square"] == r.params["x"] ** 2 for r in session.runs())
    wait_for(lambda: all(b"hand2" in app.screen for app in apps))
