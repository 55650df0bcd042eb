"""The top line: which session this is, and how its queue is getting on."""

import time
from collections.abc import Mapping

from rich.text import Text
from textual.widget import Widget

from spikescape.plugins.render.look import BOLD, FAINT
from spikescape.plugins.render.text import printable
from spikescape.sessions.results import Progress
from spikescape.tui.cells import time_left
from spikescape.tui.theme import progress_bar, themed


class QueueClock:
    """How far the queue has come since it was last empty, and how long it still needs."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._start = 0.0, 0.0  # the time, and the runs' worth of work done by then

    def update(
        self, active: Mapping[str, Progress | None], now: float
    ) -> tuple[float, float | None]:
        if not active:
            self._seen.clear()
            return 1.0, None
        fresh = not self._seen
        self._seen.update(active)
        running = [progress for progress in active.values() if progress]
        done = len(self._seen) - len(active) + sum(progress.fraction or 0 for progress in running)
        if fresh:
            self._start = now, done
        left = None
        if len(running) == len(active):  # nothing waits, and each run knows its own pace best
            estimates = [p.seconds_left for p in running if p.seconds_left is not None]
            left = max(estimates) if len(estimates) == len(running) else None
        elif done > self._start[1] and now > self._start[0] + 1:
            left = (len(self._seen) - done) * (now - self._start[0]) / (done - self._start[1])
        return done / len(self._seen), left


class TopBar(Widget):
    def __init__(self, place: str) -> None:
        super().__init__()
        self.place, self.clock, self.queue = printable(place), QueueClock(), Text()

    def show(self, active: Mapping[str, Progress | None]) -> None:
        fraction, left = self.clock.update(active, time.monotonic())
        running = sum(progress is not None for progress in active.values())
        counts = (running, "running"), (len(active) - running, "queued")
        queue = Text(", ".join(f"{count:,} {word}" for count, word in counts if count))
        if active:
            bar = progress_bar(fraction, 10, themed(self).look)
            queue = Text.assemble(
                queue, " ", bar, " ", "" if left is None else time_left(left) + " "
            )
        if queue != self.queue:
            self.queue = queue
            self.refresh()

    def render(self) -> Text:
        name = Text(" Spikescape  ", themed(self).look.ink("blue") + BOLD)
        room = max(self.size.width - name.cell_len - self.queue.cell_len - 1, 2)
        place = Text(self.place if len(self.place) <= room else "…" + self.place[1 - room :], FAINT)
        place.truncate(room, pad=True)
        return Text.assemble(name, place, " ", self.queue, no_wrap=True)
