"""Progress on stderr: bars on a terminal, and for a long sweep a line now and then elsewhere."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from spikescape.plugins.render.text import printable
from spikescape.sessions.results import Progress
from spikescape.sessions.text import duration_text

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

    from spikescape.sessions.compute import Tally

MOST_BARS = 9
LOG_INTERVAL = 30.0  # seconds; it grows with the time taken, which keeps a week's log short


class Meter:
    def __init__(self, logs: bool) -> None:
        self._started = time.monotonic()
        self._rows = [("starting", Progress())]
        self._log_due = LOG_INTERVAL if logs else float("inf")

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
            made = tally.fraction - tally.skipped / tally.total
            left = self._seconds * (1 - tally.fraction) / made if made > 0.02 else None
            label = f"{tally.done + tally.failed} of {tally.total} runs"
            overall = Progress(tally.fraction, notes, seconds_left=left)
            rows.insert(0, (label, overall))
            if self._seconds >= self._log_due:
                self._log_due = 1.1 * self._seconds + LOG_INTERVAL
                print(label, _words(overall, self._seconds), file=sys.stderr, flush=True)
        self._rows = rows[:MOST_BARS] or self._rows

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        from rich.progress_bar import ProgressBar
        from rich.table import Column, Table
        from rich.text import Text

        columns = Column(max_width=28, no_wrap=True), Column(), Column(ratio=1, no_wrap=True)
        table = Table.grid(*columns, padding=(0, 1), expand=True)
        table.width = options.max_width - 3  # the echo of Ctrl-C must not wrap the line
        for number, (label, progress) in enumerate(self._rows):
            bar = ProgressBar(None if progress.fraction is None else 1, progress.fraction or 0, 16)
            words = _words(progress, progress.seconds if number else self._seconds)
            table.add_row(Text(printable(label)), bar, Text(words))
        yield table


def _words(progress: Progress, seconds: float) -> str:
    words = [
        "" if progress.fraction is None else f"{progress.fraction:4.0%}",
        duration_text(seconds),
        f"({duration_text(progress.seconds_left)} left)" if progress.seconds_left else "",
        printable(progress.message),
    ]
    return " ".join(filter(None, words))


@contextmanager
def progress_meter(shown: bool) -> Iterator[Meter]:
    if not (shown and sys.stderr.isatty()):
        yield Meter(logs=shown)
        return
    from rich.console import Console
    from rich.live import Live

    meter, console = Meter(logs=False), Console(stderr=True)
    with Live(meter, console=console, transient=True, refresh_per_second=8, redirect_stdout=False):
        console.show_cursor()  # Ctrl-C may end the process with no chance to restore it
        yield meter
