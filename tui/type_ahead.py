"""Keys that arrive in a burst, as they do over a slow link, act as if typed one by one.

Textual hands every key to whatever has the focus as it arrives. In a burst `/done`, the d would
reach the table, and delete a run, before the slash had opened the filter.
"""

import asyncio

from textual import events
from textual.app import App
from textual.dom import DOMNode


class TypeAheadApp(App[None]):
    def __init__(self, *, ansi_color: bool) -> None:
        super().__init__(ansi_color=ansi_color)
        self.typed: asyncio.Queue[events.Event] = asyncio.Queue()
        self.holding_keys = asyncio.Lock()  # for an action that must wait before its dialog opens
        self._released: events.Event | None = None

    async def on_mount(self) -> None:
        self.run_worker(self._release_keys())

    async def on_event(self, event: events.Event) -> None:
        fresh = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
        if fresh and event is not self._released:
            self.typed.put_nowait(event)
        else:
            await super().on_event(event)

    async def _release_keys(self) -> None:
        while True:
            self._released = await self.typed.get()
            self.post_message(self._released)
            await self._settle()
            self.typed.task_done()

    async def _settle(self) -> None:
        """Follow the key up from the focus, and then what it set off, until the focus rests."""
        before: list[DOMNode] = []
        await _drained(self)
        while self.screen_stack and before != (path := self._focus_path()):
            before = path
            for node in (*path, *path):
                await _drained(node)
            async with self.holding_keys:
                pass

    def _focus_path(self) -> list[DOMNode]:
        return (self.focused or self.screen).ancestors_with_self


async def _drained(node: DOMNode) -> None:
    """Wait until a node has handled the messages that it has now, or has been removed."""
    reached = asyncio.get_running_loop().create_future()
    if node.call_later(reached.set_result, None):
        removal = [] if isinstance(node, App) else [node.task]
        await asyncio.wait([reached, *removal], return_when=asyncio.FIRST_COMPLETED)
