"""The app itself, which only opens sessions. Each one gets a Browser."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.binding import BindingType

from spikescape.plugins.render.look import Look
from spikescape.sessions.session import Session, default_folder
from spikescape.tui.browser import Browser
from spikescape.tui.dialogs import Choice, Picker, Prompt
from spikescape.tui.keys import key
from spikescape.tui.places import (
    holds_session,
    open_session,
    paper_folder,
    recent_folders,
    short_path,
)
from spikescape.tui.plot_view import PlotView
from spikescape.tui.theme import ThemedApp
from spikescape.tui.workbench import REFUSALS

WELCOME = "Welcome! P opens the figures of the paper, ? lists the keys, esc hides this."
PAPER_WELCOME = "The paper's runs. Once they are done, W writes its figures; O leads back."


class SpikescapeApp(ThemedApp):
    HELP = "Sessions and the app"
    TITLE = "Spikescape"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # ours shows the keys, and does not blink
    BINDINGS: ClassVar[list[BindingType]] = [
        key("O", "open", "Open, create or switch to a session"),
        key("P", "paper", "Open the figures of the paper"),
        key("b", "plain", "Plots with or without braille"),
        key("q,ctrl+c", "quit", "Quit; the queue goes on", "quit"),
    ]

    def __init__(
        self, session: Session, look: Look, *, jobs: int | None = None, first_start: bool = False
    ) -> None:
        super().__init__(look)
        self.jobs = jobs
        self.browser = Browser(session, jobs, WELCOME * first_start)

    async def on_mount(self) -> None:
        await self.push_screen(self.browser)
        self._name_broken_plugin_files()

    @work
    async def _name_broken_plugin_files(self) -> None:
        plugins = self.browser.bench.session.plugins
        if problems := await asyncio.to_thread(plugins.problems, of_files=True):
            self.tell("\n".join(problems), "warning")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("open", "paper") or self.screen is self.browser

    def action_plain(self) -> None:
        self.look = replace(self.look, plain=not self.look.plain)
        for screen in self.screen_stack:
            for plot in screen.query(PlotView):
                plot.redraw()

    @work
    async def action_open(self) -> None:
        here = self.browser.bench.session.folder.resolve()
        known = dict.fromkeys([*recent_folders(), default_folder().resolve()])
        choices: list[Choice[Path | str]] = [Choice("other", "Open or create a folder…")]
        choices += (Choice(f, f.name, short_path(f.parent)) for f in known if f != here)
        chosen = await self.push_screen_wait(Picker("Sessions", choices))
        if isinstance(chosen, Path):
            await self._switch(chosen)
        elif chosen:
            help = f"One that holds no session gets a new one. Relative to {short_path(Path.cwd())}"
            if typed := await self.push_screen_wait(Prompt("Folder of the session", help)):
                await self._switch(Path(typed))

    @work
    async def action_paper(self) -> None:
        await self._switch(paper_folder(), paper=True)

    async def _switch(self, folder: Path, *, paper: bool = False) -> None:
        def load() -> tuple[Session, str]:
            if new_paper := paper and not holds_session(folder):
                from spikescape.sessions.paper import install_paper

                install_paper(folder)
            wanted = None if folder == default_folder().resolve() else folder.expanduser()
            session, first_start = open_session(wanted, self.browser.bench.session.plugins)
            return session, PAPER_WELCOME if new_paper else WELCOME * first_start

        try:
            session, welcome = await asyncio.to_thread(load)
        except (*REFUSALS, RuntimeError) as error:
            self.tell(error, "error")
        else:
            self.browser = Browser(session, self.jobs, welcome)
            await self.switch_screen(self.browser)
