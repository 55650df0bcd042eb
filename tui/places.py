"""Where sessions live: the default one, the paper's, and those opened lately."""

import json
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from spikescape.plugins.discovery import Plugins
from spikescape.sessions.files import write_atomically, writing_to
from spikescape.sessions.session import FILE_NAME, Session, default_folder

STARTER = Path(__file__).with_name("starter.toml")
REMEMBERED = 12


def holds_session(folder: Path) -> bool:
    return (folder / FILE_NAME).exists()


def open_session(folder: Path | None, plugins: Plugins) -> tuple[Session, bool]:
    """The session, and whether this is the first start, which fills the default one."""
    place = folder or default_folder()
    if first_start := folder is None and not holds_session(place):
        with writing_to(place):
            place.mkdir(parents=True, exist_ok=True)
            write_atomically(place / FILE_NAME, STARTER.read_bytes())
    session = Session(place, plugins, create=True)
    _remember(session.folder.resolve())
    return session, first_start


def paper_folder() -> Path:
    return default_folder().with_name("paper")


def recent_folders() -> list[Path]:
    """Latest first."""
    try:
        folders = [Path(name) for name in json.loads(_recent_file().read_bytes())]
        return [folder for folder in folders if holds_session(folder)]
    except (OSError, ValueError):
        return []


def short_path(path: Path) -> str:
    home = Path.home()
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)


def _remember(folder: Path) -> None:
    names = [str(each) for each in dict.fromkeys([folder, *recent_folders()])]
    with suppress(OSError):  # a read-only home folder costs only this list
        _recent_file().parent.mkdir(parents=True, exist_ok=True)
        _recent_file().write_text(json.dumps(names[:REMEMBERED]))


def _recent_file() -> Path:
    return user_state_path("spikescape") / "recent.json"
