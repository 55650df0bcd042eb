"""The open session, watched and changed from threads: a slow disk never freezes the app."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from spikescape.sessions.entries import Run
from spikescape.sessions.files import SessionError
from spikescape.sessions.session import Session
from spikescape.tui.catalogue import Catalogue

Value = TypeVar("Value")

REFUSALS = (SessionError, ValueError, OSError)  # their messages are written for the user
FIRST_SCREEN = 100  # runs that are read before anything is shown
BUSY_POLL, IDLE_POLL = 0.1, 0.5  # seconds


class Workbench:
    def __init__(
        self,
        session: Session,
        jobs: int | None,
        show: Callable[[Catalogue], None],
        complain: Callable[[Exception], None],
    ) -> None:
        self.session, self.jobs = session, jobs
        self.catalogue = Catalogue()
        self._show, self._complain = show, complain
        self._reading = asyncio.Lock()
        self._changed = asyncio.Event()

    async def watch(self) -> None:
        """Show the session, and again whenever its file, its results or its queue change."""
        while True:
            start = time.monotonic()
            try:
                changed = await asyncio.to_thread(self.session.refresh)
                if changed or not self.catalogue.is_whole:
                    await self.reload()
            except REFUSALS as error:
                self._complain(error)
            pause = BUSY_POLL if self.catalogue.active else IDLE_POLL
            with suppress(
                TimeoutError
            ):  # a large session is read less often, to leave the CPU free
                async with asyncio.timeout(max(pause, 4 * (time.monotonic() - start))):
                    await self._changed.wait()
            self._changed.clear()

    async def reload(self, most: float = math.inf) -> None:
        async with self._reading:
            self.catalogue = await asyncio.to_thread(
                Catalogue.read, self.session, self.catalogue, most
            )
            self._show(self.catalogue)

    async def change(self, edit: Callable[[], Value]) -> Value:
        """Apply an edit and show its effect. Raises one of REFUSALS if it cannot be made."""
        value = await asyncio.to_thread(edit)
        await asyncio.to_thread(self.session.refresh)
        await self.reload()
        self._changed.set()
        return value

    async def submit(self, runs: Sequence[Run]) -> list[Run]:
        return await self.change(lambda: self.session.submit(runs, jobs=self.jobs))
