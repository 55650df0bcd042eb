"""Spikescape: a workbench for the spiked matrix-tensor model."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spikescape.api import Table, load, run, sweep
    from spikescape.plugins import ParameterError, SolverError
    from spikescape.sessions.files import SessionError
    from spikescape.sessions.results import Result

__all__ = [
    "ParameterError",
    "Result",
    "SessionError",
    "SolverError",
    "Table",
    "load",
    "run",
    "sweep",
]


def __getattr__(name: str) -> object:
    """Load the API on first use: every import of a part of the package passes through here."""
    if name not in __all__:
        raise AttributeError(f"module 'spikescape' has no attribute {name!r}")
    from spikescape import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
