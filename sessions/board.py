"""What is queued and running, as files that any process on any host can watch.

Each runner has a folder `.state/runners/ID@HOST`, with:

    alive          locked for as long as the runner lives, and touched every few seconds
    KEY.job        from when a job is queued until its outcome is saved
    KEY.progress   once it runs; KEY.partial holds its curves so far
    KEY.unsaved-N  the outcome could not be saved, because of error number N
    cancel/KEY     a request to stop it

The kernel drops a lock when its holder dies, so no process id is ever trusted. Locks may not reach
across hosts: there a runner counts as dead only after a long silence.
"""

import json
import os
import shutil
import socket
import tempfile
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from spikescape.sessions.files import names_in, remove, try_lock, write_atomically
from spikescape.sessions.results import Packed, Progress

HEARTBEAT = 5.0
SILENCE = 300.0  # seconds: far beyond the caches of a network file system, and skewed clocks


def new_runner_folder(state: Path) -> Path:
    folder = state / "runners" / f"{os.urandom(8).hex()}@{socket.gethostname()}"
    (folder / "cancel").mkdir(parents=True)
    return folder


def rescue_folder(runner: Path) -> Path:
    """Where a runner puts results that do not fit in their session."""
    return Path(tempfile.gettempdir(), f"spikescape-unsaved-{runner.name}")


def is_alive(runner: Path) -> bool:
    with suppress(OSError):
        if (lock := try_lock(runner / "alive", shared=True)) is None:
            return True
        with lock:
            elsewhere = runner.name.partition("@")[2] != socket.gethostname()
            return elsewhere and time.time() - os.fstat(lock.fileno()).st_mtime < SILENCE
    return False


def has_news(runner: Path) -> bool:
    """Whether its folder tells of jobs that are not finished, or not saved."""
    return any(".job" in name or ".unsaved" in name for name in names_in(runner))


def post(runner: Path, key: str, news: Progress | Packed) -> None:
    with suppress(OSError):  # a full disk costs the view, not the run
        if isinstance(news, Progress):
            name, content = f"{key}.progress", json.dumps(vars(news)).encode()
        else:
            head = json.dumps([news.summary, news.plots]).encode()
            name, content = f"{key}.partial", head + b"\n" + news.npz
        write_atomically(runner / name, content, durable=False)


def clear(runner: Path, key: str) -> None:
    remove(*(f"{runner}/{key}.{suffix}" for suffix in ("job", "progress", "partial")))


class Board:
    def __init__(self, state: Path) -> None:
        self._folder = state / "runners"
        self.active: dict[str, Progress | None] = {}  # None while queued
        self.interrupted: set[str] = set()
        self.unsaved: dict[str, str] = {}  # with the message
        self._runner_of: dict[str, Path] = {}

    def refresh(self) -> bool:
        active: dict[str, Progress | None] = {}
        interrupted, unsaved, runner_of = set(), {}, {}
        for runner in self._runners():
            alive = is_alive(runner)  # asked first: one that ends meanwhile leaves no jobs
            names = set(names_in(runner))
            for name in names:
                key, _, kind = name.partition(".")
                if kind == "job" and alive:
                    active[key] = _progress(runner, key) if f"{key}.progress" in names else None
                    runner_of[key] = runner
                elif kind == "job":
                    interrupted.add(key)
                    runner_of.setdefault(key, runner)
                elif kind.startswith("unsaved-"):
                    unsaved[key] = self._why_unsaved(runner, key, kind)
        changed = (active, interrupted, unsaved) != (self.active, self.interrupted, self.unsaved)
        self.active, self.interrupted, self.unsaved = active, interrupted, unsaved
        self._runner_of = runner_of
        return changed

    def partial(self, key: str) -> Packed | None:
        with suppress(OSError, ValueError, KeyError):
            head, _, npz = (self._runner_of[key] / f"{key}.partial").read_bytes().partition(b"\n")
            summary, plots = json.loads(head)
            return Packed(summary, plots, npz)
        return None

    def cancel(self, key: str) -> None:
        if key in self.active:
            with suppress(FileNotFoundError):  # its runner has just finished
                (self._runner_of[key] / "cancel" / key).touch()

    def forget(self, keys: Collection[str]) -> None:
        """Remove what earlier tries at these jobs left, and dead runners with nothing to tell."""
        for runner in self._runners():
            for name in names_in(runner):
                if name.partition(".")[0] in keys:
                    (runner / name).unlink(missing_ok=True)
            if not has_news(runner) and not is_alive(runner):
                shutil.rmtree(runner, ignore_errors=True)

    def _runners(self) -> list[Path]:
        return [self._folder / name for name in names_in(self._folder)]

    def _why_unsaved(self, runner: Path, key: str, kind: str) -> str:
        results, number = self._folder.parent.with_name("results"), kind.partition("-")[2]
        cause = os.strerror(int(number)) if number.isdecimal() else "unknown cause"
        message = f"cannot write to {results}: {cause}"
        if (rescued := rescue_folder(runner) / f"{key}.toml").exists():
            message += f". The result is kept in {rescued.parent}: copy its files over"
        return message


def _progress(runner: Path, key: str) -> Progress:
    try:
        return Progress(**json.loads((runner / f"{key}.progress").read_bytes()))
    except (OSError, ValueError, TypeError):
        return Progress()
