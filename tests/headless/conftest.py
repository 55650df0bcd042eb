import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def toy():
    return str(Path(__file__).with_name("toy_plugin.py"))


@pytest.fixture(scope="session")
def program():
    return str(Path(sysconfig.get_path("scripts"), "spikescape"))


@pytest.fixture(scope="session")
def cli(program):
    """Run the real command in a pipe, and insist on its exit status."""

    def call(*words, status=0, **environment):
        done = subprocess.run(
            [program, *map(str, words)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=os.environ | environment,
            timeout=600,
        )
        assert done.returncode == status, done.stderr
        assert "\x1b" not in done.stdout + done.stderr
        return done

    return call


@pytest.fixture(scope="session")
def strict_json():
    return lambda text: json.loads(text, parse_constant=pytest.fail)


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """The process id behind each call of the toy solver so far."""
    (file := tmp_path / "calls").touch()
    monkeypatch.setenv("TOY_CALLS", str(file))
    return lambda: [int(word) for word in file.read_text().split()]


@pytest.fixture(scope="session")
def install():
    """Install a copy of a project into a folder, with no network. Return that folder."""

    def call(project, scratch):
        hidden = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__")
        copy = shutil.copytree(project, scratch / "copy", ignore=hidden)
        offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
        pip = [sys.executable, "-m", "pip", "install", *offline, "--target", scratch / "site", copy]
        done = subprocess.run(pip, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        shutil.rmtree(copy)
        return scratch / "site"

    return call
