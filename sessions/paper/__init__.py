"""The paper's figures and table, as an ordinary session that comes with the package."""

from pathlib import Path

from spikescape.sessions.files import SessionError, names_in, write_atomically, writing_to

BUNDLED = Path(__file__).with_name("session.toml")


def install_paper(folder: Path) -> None:
    """Copy the session to `folder`. An earlier copy, known by its first line, keeps its edits."""
    content, target = BUNDLED.read_bytes(), folder / BUNDLED.name
    if target.exists():
        if content.splitlines()[0] not in target.read_bytes():
            raise SessionError(f"{folder} holds another session; choose a new folder")
    elif any(name.lower().endswith((".png", ".pdf", ".csv")) for name in names_in(folder)):
        raise SessionError(
            f"{folder} holds figures or tables that the paper's could replace; choose a new folder"
        )
    else:
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
            write_atomically(target, content)
