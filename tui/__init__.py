"""The Textual app. It knows solvers only by what they declare."""

import gc
import os
import select
import signal
import threading
from collections.abc import Sequence
from pathlib import Path


def launch(
    folder: Path | None = None,
    *,
    plugins: Sequence[Path] = (),
    plain: bool = False,
    jobs: int | None = None,
) -> None:
    """Open the app on a session folder, or on the user's default session."""
    gc.set_threshold(50_000)  # by default the collector takes a tenth of the start-up
    from rich.console import Console

    from spikescape.plugins.discovery import Plugins
    from spikescape.plugins.render.look import Look
    from spikescape.tui.app import SpikescapeApp
    from spikescape.tui.places import open_session

    session, first_start = open_session(folder, Plugins(plugins))
    look = Look.of(Console(force_terminal=True), plain=plain)
    app = SpikescapeApp(session, look, jobs=jobs, first_start=first_start)
    threading.Thread(target=_end_with_the_terminal, daemon=True).start()
    app.run()
    if app.return_code:
        raise SystemExit(app.return_code)


def _end_with_the_terminal() -> None:
    """If the hang-up signal is ignored or never sent, Textual would spin on a dead terminal."""
    watcher = select.poll()
    watcher.register(0, select.POLLHUP)
    if any(event & select.POLLHUP for _, event in watcher.poll()):
        os._exit(128 + signal.SIGHUP)
