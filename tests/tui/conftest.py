import asyncio
import shutil
import time
import tomllib
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil
import pytest
from platformdirs import user_cache_path
from textual import events
from textual.keys import _character_to_key

from spikescape.plugins.discovery import Plugins
from spikescape.plugins.render.look import Look
from spikescape.sessions.compute import compute
from spikescape.sessions.session import Session
from spikescape.tui.app import SpikescapeApp

HERE = Path(__file__).parent
TOYS = HERE / "toys.py"
PATIENCE = 60


class User:
    """Someone at the keyboard, who knows only what is on the screen and in the session's file."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(self.lines)

    @property
    def prose(self):
        """The screen without its line breaks, which move with the length of a path."""
        return " ".join(word for line in self.lines for word in line.strip(" ┃│").split())

    @property
    def table(self):
        """The words in each line of the table, headings first."""
        table = self.app.browser.table
        lines = (table.render_line(y).text.split() for y in range(table.size.height))
        return [line for line in lines if line]

    @property
    def saved(self):
        return tomllib.loads(self.app.browser.bench.session.file.read_text())["runs"]

    async def press(self, *keys):
        """All in one burst, as over a slow link."""
        for key in keys:
            letter = key if len(key) == 1 else None
            self.app.post_message(events.Key(_character_to_key(letter) if letter else key, letter))
        await self.pilot.pause(0)
        await self.app.typed.join()
        await self.pilot.pause(0)

    async def type(self, text):
        """Replace the text of the focused field."""
        await self.press("ctrl+e", "ctrl+u", *text)

    async def choose(self, text):
        await self.sees("narrow the list")
        await self.type(text)
        await self.press("enter")

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.02)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def no_longer_sees(self, text):
        await self.until(lambda: text not in self.screen)


@pytest.fixture(scope="session")
def computed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("computed")
    shutil.copy(HERE / "demo.toml", folder / "session.toml")
    with Session(folder, Plugins([TOYS])) as session:
        compute(session, jobs=1)
    return folder


@pytest.fixture
def gate(tmp_path, monkeypatch):
    file = tmp_path / "gate"
    file.write_text("0")
    monkeypatch.setenv("TOY_GATE", str(file))
    return file


@pytest.fixture
def demo(computed, gate, tmp_path, monkeypatch):
    """A computed session in the home folder. Its detached workers end with the test."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(user_cache_path()))  # kernels stay compiled
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.chdir(tmp_path)
    yield shutil.copytree(computed, tmp_path / "demo", ignore=shutil.ignore_patterns("runners"))
    gate.write_text("10")
    deadline = time.monotonic() + PATIENCE
    while any(_was_started_with(gate, process) for process in psutil.process_iter()):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def _was_started_with(gate, process):
    with suppress(psutil.Error):
        return process.environ().get("TOY_GATE") == str(gate)
    return False


@pytest.fixture
def toys():
    return TOYS


@pytest.fixture
def user_of():
    return User


@pytest.fixture
def app_on_demo(demo):
    def make(**look):
        return SpikescapeApp(Session(demo, Plugins([TOYS])), Look(**look), jobs=1)

    return make


@pytest.fixture
def visit(app_on_demo):
    """Open the demo session, with more entries if any are given, and wait for its first plot."""

    @asynccontextmanager
    async def opened(more="", size=(140, 40), app=None):
        if more:
            with Path("demo/session.toml").open("a") as file:
                file.write(more)
        async with (app or app_on_demo()).run_test(size=size, notifications=True) as pilot:
            user = User(pilot)
            await user.sees("Runs" if app else "A damped wave")
            yield user

    return opened
