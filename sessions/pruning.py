"""Find the files of a session that nothing in it uses."""

from __future__ import annotations

import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

from spikescape.sessions.files import UNFINISHED, SessionError, names_in, stamp
from spikescape.sessions.jobs import address

if TYPE_CHECKING:
    from spikescape.sessions.session import Session

ABANDONED_AFTER = 3600  # seconds; a younger draft may still be in the writing


def unused_files(session: Session) -> list[Path]:
    """What an outdated run shows is in use, and so is a checkpoint that a run could extend."""
    used = set(session.active())
    for problem in [session.error, *session.problems()]:
        if problem:
            raise SessionError(f"{problem}. Nothing is removed until it is clear what is in use")
    for run in session.runs():
        if (job := run.job) and run.solver:
            used |= {job.key, address(run.solver, job.params, job.files, family=True)}
            if record := session.state(run).record:
                used.add(record.key)
    return sorted(
        folder / name
        for folder in (session.folder / "results", session.folder / "checkpoints", session.folder)
        for name in names_in(folder)
        if _is_abandoned(folder / name)
        or (folder != session.folder and (key := _key(name)) and key not in used)
    )


def _key(name: str) -> str | None:
    """Files that a user has put there are not ours to remove."""
    match = re.fullmatch(r"([0-9a-f]{24})(\.failed|_[-+.\w]+)?\.(toml|npz)", name)
    return match and match[1]


def _is_abandoned(path: Path) -> bool:
    seen = stamp(path) if path.name.endswith(UNFINISHED) else None
    return seen is not None and time.time() - seen[0] / 1e9 > ABANDONED_AFTER
