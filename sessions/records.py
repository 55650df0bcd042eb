"""The TOML record of a result. A checksum makes any damage to it, or to its arrays, show."""

import time
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import tomli

from spikescape.plugins import Scalar
from spikescape.plugins.render.text import printable
from spikescape.sessions.files import SessionError, read_at_most
from spikescape.sessions.jobs import Job, Outcome, digest
from spikescape.sessions.toml_text import toml_document

FORMAT = 1
MAX_RECORD_BYTES = 2**27


class Record(NamedTuple):
    """All that a table of runs needs: no arrays and no plots."""

    key: str
    status: str
    solver: str
    version: str
    name: str
    params: dict[str, Any]
    summary: dict[str, Scalar]
    seconds: float
    finished: str
    message: str
    log: str


class Damaged(SessionError):
    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path} is damaged ({problem}); run it again to replace it")


def record_text(job: Job, outcome: Outcome) -> bytes:
    data: dict[str, Any] = {
        "format": FORMAT,
        "key": job.key,
        "status": outcome.status,
        "solver": job.solver,
        "version": job.version,
        "name": job.name,
        "finished": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "seconds": round(outcome.seconds, 6),
        "params": job.params,
        "software": outcome.software or {},
    }
    if outcome.status != "done":
        data["message"] = printable(outcome.message, multiline=True)
        data["log"] = printable(outcome.log, multiline=True)
    if output := outcome.output:
        data["npz_crc32"] = zlib.crc32(output.npz)
        data["summary_keys"] = list(output.summary)
        data["summary"] = {k: value for k, value in output.summary.items() if value is not None}
        data["plots"] = output.plots
    return toml_document({**data, "checksum": digest(data)}).encode()


def read_record(path: Path) -> dict[str, Any]:
    try:
        data = tomli.loads(read_at_most(path, MAX_RECORD_BYTES).decode("utf-8-sig"))
        if data.get("format", FORMAT) != FORMAT:
            raise SessionError(f"{path} has format {data['format']}: it needs a newer Spikescape")
        intact = data.pop("checksum", None) == digest(data)
    except OSError as error:
        raise SessionError(f"cannot read {path}: {error.strerror}") from None
    except (tomli.TOMLDecodeError, UnicodeError, TypeError, RecursionError):
        raise Damaged(path, "it is not a record") from None
    if not intact or not path.name.startswith(data["key"]):
        raise Damaged(path, "it does not match its checksum")
    return data


def record_of(data: dict[str, Any]) -> Record:
    summary = {name: data["summary"].get(name) for name in data.get("summary_keys", ())}
    fields = {"message": "", "log": "", **data, "summary": summary}
    return Record(*(fields[name] for name in Record._fields))
