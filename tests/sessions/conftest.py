import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from spikescape.plugins.discovery import Plugins
from spikescape.sessions.session import Session

TOY = Path(__file__).with_name("toy_plugin.py")
PRELUDE = f"""
import os, sys, time
from pathlib import Path
from spikescape.plugins.discovery import Plugins
from spikescape.sessions.compute import compute
from spikescape.sessions.session import Session
plugins = Plugins([{str(TOY)!r}])
"""


def _wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def _is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Gates:
    """A toy run with `gate=N` waits until the test opens that gate."""

    def __init__(self, folder):
        self.folder = folder

    def open(self, number):
        (self.folder / str(number)).touch()

    def worker_of(self, x):
        """The process id of the run with this x, once it waits."""
        file = self.folder / f"waiting-{x}"
        return int(_wait_for(lambda: file.exists() and file.read_text()))


@pytest.fixture
def wait_for():
    return _wait_for


@pytest.fixture
def wait_until_gone():
    return lambda *pids: _wait_for(lambda: all(map(_is_gone, pids)))


@pytest.fixture
def gates(tmp_path, monkeypatch):
    (folder := tmp_path / "gates").mkdir()
    monkeypatch.setenv("TOY_GATES", str(folder))
    return Gates(folder)


@pytest.fixture(scope="session")
def plugins():
    return Plugins([TOY])


@pytest.fixture
def session(tmp_path, plugins, gates):
    with Session(tmp_path / "session", plugins, create=True) as session:
        yield session
        session.cancel(session.runs())
        _wait_for(lambda: (session.refresh(), not session.active())[1])


@pytest.fixture
def reopen(session):
    """Open the session afresh, as the next start would; `text` replaces its file first."""

    def reopen(text=None):
        if text is not None:
            session.file.write_bytes(text.encode() if isinstance(text, str) else text)
        return Session(session.folder, session.plugins)

    return reopen


@pytest.fixture
def statuses():
    def statuses(session):
        session.refresh()
        return [session.state(run).status.value for run in session.runs()]

    return statuses


@pytest.fixture
def start_python(session):
    """Start a real process, in which `folder` is the session's."""
    started = []

    def start(code, **options):
        command = [sys.executable, "-c", f"{PRELUDE}folder = sys.argv[1]\n{code}", session.folder]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a one-module plugin package, for this test and its children."""
    (site := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    modules = []

    def install(name, source):
        (site / f"{name}.py").write_text(source)
        (info := site / f"{name}-1.0.dist-info").mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[spikescape]\n{name} = {name}\n")
        monkeypatch.syspath_prepend(site)  # which also clears the import system's caches
        modules.append(name)
        sys.modules.pop(name, None)
        return site

    yield install
    for name in modules:
        sys.modules.pop(name, None)


@pytest.fixture(scope="session")
def toy_source():
    return TOY.read_text()
