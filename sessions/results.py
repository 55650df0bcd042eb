"""What comes out of a run, and the form in which it travels between processes and to disk."""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from spikescape.plugins import Axis, Band, Line, Output, Plot, Rule, Scalar
from spikescape.plugins.contract import Arrays

_LAYERS = {"line": Line, "band": Band, "rule": Rule}


@dataclass(frozen=True, eq=False)
class Result:
    solver: str
    version: str
    params: dict[str, Any]  # with defaults filled in
    summary: dict[str, Scalar]
    arrays: Arrays = field(repr=False)
    plots: tuple[Plot, ...] = field(repr=False)
    seconds: float = 0.0
    complete: bool = True  # False for the part of a run that is still going, or that failed
    key: str = field(default="", repr=False)  # its address in a session


@dataclass(frozen=True)
class Progress:
    fraction: float | None = None
    message: str = ""
    seconds: float = 0.0
    seconds_left: float | None = None


@dataclass(frozen=True)
class Packed:
    """An Output as plain data and the bytes of an NPZ file: passing it on needs no NumPy."""

    summary: dict[str, Scalar]
    plots: list[dict[str, Any]]
    npz: bytes

    @classmethod
    def of(cls, output: Output) -> Packed:
        write_npz(npz := io.BytesIO(), output.arrays)
        return cls(dict(output.summary), list(map(_plot_data, output.plots)), npz.getvalue())

    def unpack(self) -> Output:
        return Output(self.summary, read_npz(io.BytesIO(self.npz)), tuple(map(_plot, self.plots)))


def write_npz(file: BinaryIO, arrays: Arrays) -> None:
    """As `numpy.savez`, which would take an array called `file` for its own argument."""
    from zipfile import ZipFile

    import numpy as np

    with ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_npz(file: BinaryIO) -> Arrays:
    import numpy as np

    with np.load(file, allow_pickle=False) as archive:
        return dict(archive)


def _plot_data(plot: Plot) -> dict[str, Any]:
    def fields(part: object) -> dict[str, Any]:
        return {name: value for name, value in vars(part).items() if value is not None}

    layers = [{"kind": type(layer).__name__.lower(), **fields(layer)} for layer in plot.layers]
    return {**fields(plot), "x": fields(plot.x), "y": fields(plot.y), "layers": layers}


def _plot(data: dict[str, Any]) -> Plot:
    layers = tuple(
        _LAYERS[layer["kind"]](**{name: value for name, value in layer.items() if name != "kind"})
        for layer in data["layers"]
    )
    return Plot(data["name"], data["title"], Axis(**data["x"]), Axis(**data["y"]), layers)
