"""Progress bars on stderr, if that is a terminal."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from spikescape.plugins.render.text import printable
from spikescape.sessions.results import Progress
from spikescape.sessions.text import duration_text

if TYPE_CHECKING:
    from rich.console import RenderableType

    from spikescape.sessions.compute import Tally

MOST_BARS = 9


class Bars:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._rows: Sequence[tuple[str, Progress]] = [("starting", Progress())]

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def show_run(self, label: str, progress: Progress) -> None:
        self._rows = [(label, progress)]

    def show_tally(self, tally: Tally) -> None:
        rows = [(run.label, progress) for run, progress in tally.running]
        if tally.total > 1:
            counts = {"failed": tally.failed, "computed before": tally.skipped}
            notes = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
            label = f"{tally.done + tally.failed} of {tally.total} runs"
            made = tally.fraction - tally.skipped / tally.total
            left = self._seconds * (1 - tally.fraction) / made if made > 0.02 else None
            rows.insert(0, (label, Progress(tally.fraction, notes, seconds_left=left)))
        self._rows = rows[:MOST_BARS] or self._rows

    def __rich__(self) -> RenderableType:
        from rich.progress_bar import ProgressBar
        from rich.table import Column, Table
        from rich.text import Text

        columns = Column(max_width=28, no_wrap=True), Column(), Column(ratio=1, no_wrap=True)
        table = Table.grid(*columns, padding=(0, 1), expand=True)
        for number, (label, progress) in enumerate(self._rows):
            known, left = progress.fraction is not None, progress.seconds_left
            seconds = progress.seconds if number else self._seconds
            words = [
                f"{progress.fraction:4.0%}" if known else "",
                duration_text(seconds),
                f"({duration_text(left)} left)" if left else "",
                printable(progress.message),
            ]
            bar = ProgressBar(1 if known else None, progress.fraction or 0, width=16)
            table.add_row(Text(printable(label)), bar, Text(" ".join(filter(None, words))))
        return table


@contextmanager
def progress_bars(wanted: bool) -> Iterator[Bars | None]:
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.live import Live

    bars, console = Bars(), Console(stderr=True)
    with Live(bars, console=console, transient=True, refresh_per_second=8, redirect_stdout=False):
        console.show_cursor()  # Ctrl-C may end the process with no chance to restore it
        yield bars
