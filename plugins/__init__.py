"""Everything a plugin needs. Importing this loads no numerical library."""

from spikescape.plugins.contract import Context, Output, Scalar, Solver, SolverError
from spikescape.plugins.hooks import hookimpl
from spikescape.plugins.parameters import (
    Channels,
    Choice,
    File,
    Flag,
    Integer,
    Parameter,
    ParameterError,
    Params,
    Real,
    Reals,
    Reciprocal,
)
from spikescape.plugins.plots import Axis, Band, Line, Plot, Rule

__all__ = [
    "Axis",
    "Band",
    "Channels",
    "Choice",
    "Context",
    "File",
    "Flag",
    "Integer",
    "Line",
    "Output",
    "Parameter",
    "ParameterError",
    "Params",
    "Plot",
    "Real",
    "Reals",
    "Reciprocal",
    "Rule",
    "Scalar",
    "Solver",
    "SolverError",
    "hookimpl",
]
