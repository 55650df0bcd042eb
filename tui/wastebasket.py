"""Deleting entries, and bringing them back."""

import asyncio
from collections.abc import Collection

from spikescape.sessions.editing import Removed
from spikescape.tui.workbench import Workbench


class Wastebasket:
    """Entries go one at a time, so that a failure half-way can be undone too."""

    def __init__(self, bench: Workbench) -> None:
        self.bench, self.session = bench, bench.session
        self._batches: list[list[Removed]] = []
        self._busy = asyncio.Lock()

    @property
    def last_batch(self) -> list[Removed]:
        return next((batch for batch in reversed(self._batches) if batch), [])

    async def delete(self, names: Collection[str]) -> None:
        """Also stop their runs, unless an entry that stays waits for the same result."""
        async with self._busy:
            catalogue = self.bench.catalogue
            active = [
                item.run for item in catalogue.items.values() if item.run.key in catalogue.active
            ]
            wanted = {run.key for run in active if run.entry.name not in names}
            self._batches.append(batch := [])
            for name in names:
                batch.append(await asyncio.to_thread(self.session.remove, name))
            await self.bench.change(
                lambda: self.session.cancel(r for r in active if r.key not in wanted)
            )

    async def undo(self) -> str | None:
        """Return the name of the first entry of the batch, if there was one."""
        async with self._busy:
            batch, name = self.last_batch, None
            while batch:
                name = (await asyncio.to_thread(self.session.restore, batch[-1])).name
                batch.pop()
            await self.bench.reload()
            return name
