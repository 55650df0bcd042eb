"""Writing files from the app. Nothing is replaced without asking."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from spikescape.sessions.session import Session
from spikescape.tui.dialogs import Choice, Picker, Prompt
from spikescape.tui.gallery import Figure
from spikescape.tui.places import short_path
from spikescape.tui.theme import ThemedApp
from spikescape.tui.workbench import REFUSALS


async def export_figure(app: ThemedApp, figure: Figure, suggestion: str) -> None:
    help = "The ending sets the format: png, pdf, svg or csv."
    await _ask_and_write(app, "Export the view to", help, suggestion, partial(_write_view, figure))


async def export_figures(app: ThemedApp, session: Session) -> None:
    if not (session.section("figures") or session.section("tables")):
        app.tell(
            "session.toml has no [figures] or [tables]. w exports the plot in view.", "warning"
        )
        return
    help = "A folder for the figures, as PNG and PDF, and the tables, as CSV."
    await _ask_and_write(app, "Export to", help, "figures", partial(_write_report, session))


async def _ask_and_write(
    app: ThemedApp, title: str, help: str, suggestion: str, write: Callable[[Path], None]
) -> None:
    """Ask again, with the reason, for as long as writing fails."""
    help += f" Relative to {short_path(Path.cwd())}"
    while typed := await app.push_screen_wait(Prompt(title, help, suggestion)):
        suggestion = typed
        try:
            path = Path(typed).expanduser()
            if path.exists():
                choices = [Choice(False, "Choose another name"), Choice(True, "Write over it")]
                if not await app.push_screen_wait(Picker(f"{typed} exists", choices)):
                    continue
            app.tell(f"Writing {typed}…")
            await asyncio.to_thread(write, path)
        except (*REFUSALS, RuntimeError) as error:  # the last, for the home of an unknown user
            app.clear_notifications()
            help = f"✗ {error}"
        else:
            app.tell(f"Wrote {short_path(path.resolve())}")
            return


def _write_view(figure: Figure, path: Path) -> None:
    from spikescape.sessions.export import export_view

    export_view(figure.plot, figure.arrays, path)


def _write_report(session: Session, folder: Path) -> None:
    from spikescape.sessions.report import export_report

    export_report(session, folder)
