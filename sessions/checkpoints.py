"""States to resume from, as `FAMILY_REACHED.npz`.

A family is the runs that differ only in their solver's `extends`. A state is removed only after a
further one is on disk, so neither a shorter run nor a race between two runs can set a family back.
"""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from spikescape.plugins.contract import Arrays
from spikescape.sessions.files import names_in, replacing, scratch_folder
from spikescape.sessions.results import read_npz, write_npz

FIRST_SAVE = 2.0  # seconds into the run
LONGEST_GAP = 60.0  # seconds, unless saving is slow
WORK_PER_SAVE = 30  # so saving takes about 3% of a run
WORTH_KEEPING = 0.2  # seconds of work, below which starting again is as good


class Checkpoints:
    def __init__(self, folder: Path, family: str) -> None:
        self.folder = folder
        self.family = family
        self._started = self._due = 0.0
        self._start_clock()

    def load(self) -> Arrays | None:
        state = None
        for _, path in sorted(self._saved().items(), reverse=True):
            try:
                with path.open("rb") as file:
                    state = read_npz(file)
                break
            except (OSError, MemoryError):
                continue
            except Exception as error:  # zipfile and NumPy raise many kinds
                print(f"removing the damaged checkpoint {path}: {error}", file=sys.stderr)
                path.unlink(missing_ok=True)
        self._start_clock()
        return state

    def offer(self, state: Callable[[], Arrays], reached: float, final: bool) -> None:
        now = time.monotonic()
        if now < (self._started + WORTH_KEEPING if final else self._due):
            return
        if reached >= max(self._saved(), default=reached):
            try:
                self._save(state(), float(reached))
            except (OSError, MemoryError) as error:  # the run itself can go on
                print(f"could not save a checkpoint: {error}", file=sys.stderr)
        end = time.monotonic()
        gap = min((end - self._started) / 4, LONGEST_GAP)
        self._due = end + max(FIRST_SAVE, gap, WORK_PER_SAVE * (end - now))

    def _start_clock(self) -> None:
        self._started = time.monotonic()
        self._due = self._started + FIRST_SAVE

    def _save(self, state: Arrays, reached: float) -> None:
        with replacing(scratch_folder(self.folder) / f"{self.family}_{reached!r}.npz") as file:
            write_npz(file, state)
        for earlier, path in self._saved().items():
            if earlier < reached:
                path.unlink(missing_ok=True)

    def _saved(self) -> dict[float, Path]:
        saved = {}
        for name in names_in(self.folder):
            family, _, reached = name.removesuffix(".npz").partition("_")
            if family == self.family:
                with suppress(ValueError):
                    saved[float(reached)] = self.folder / name
        return saved
