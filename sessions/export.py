"""Write plots and data to files."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from itertools import count, zip_longest
from pathlib import Path
from typing import Any

from spikescape.plugins import Line, ParameterError, Plot, Rule
from spikescape.plugins.contract import Arrays
from spikescape.plugins.render.overlay import array_names
from spikescape.sessions.files import write_atomically, writing_to
from spikescape.sessions.formats import csv_text, json_text, result_data, table_csv
from spikescape.sessions.results import Result, write_npz
from spikescape.sessions.text import file_name

PICTURES = ("png", "pdf", "svg")
FORMATS = (*PICTURES, "csv", "json", "npz")


class Destination:
    """A folder in which nothing that one export writes takes the place of something else."""

    def __init__(self, folder: Path, announce: Callable[[Path], None] = lambda _: None) -> None:
        self.folder, self._announce = folder, announce
        self.written: list[Path] = []
        self._taken: set[str] = set()

    def write(self, name: str, extension: str, content: bytes | str) -> None:
        stem = file_name(name)
        for number in count(1):
            path = self.folder / f"{stem}{f'-{number}' * (number > 1)}.{extension}"
            if path.name.casefold() not in self._taken:
                break
        self._taken.add(path.name.casefold())
        _save(path, content)
        self.written.append(path)
        self._announce(path)


def export_view(plot: Plot, arrays: Arrays, path: Path) -> None:
    """Write one plot, or the data that it shows, in the format that the suffix names."""
    (extension,) = checked_formats([path.suffix.removeprefix(".")])
    shown = {name: arrays[name] for layer in plot.layers for name in array_names(layer).values()}
    if extension == "csv":
        _save(path, table_csv(list(_points(plot, arrays))))
    elif extension == "json":
        _save(path, json_text({"plot": asdict(plot), "arrays": shown}))
    elif extension == "npz":
        _save(path, _npz(shown))
    else:
        _save(path, _pictures(plot, arrays, [extension])[extension])


def export_result(result: Result, folder: Path, name: str, formats: Sequence[str]) -> list[Path]:
    write_result(result, destination := Destination(folder), name, checked_formats(formats))
    return destination.written


def write_result(result: Result, to: Destination, name: str, formats: Sequence[str]) -> None:
    """Each plot as NAME-PLOT, and the arrays as NAME."""
    for plot in result.plots:
        for extension, content in _pictures(plot, result.arrays, formats).items():
            to.write(f"{name}-{plot.name}", extension, content)
    if "json" in formats:
        to.write(name, "json", json_text({**result_data(result), "arrays": result.arrays}))
    if "npz" in formats:
        to.write(name, "npz", _npz(result.arrays))
    if "csv" in formats:
        columns = {key: a.reshape(-1).tolist() for key, a in result.arrays.items() if a.ndim < 2}
        if columns:
            to.write(name, "csv", csv_text([columns, *zip_longest(*columns.values())]))
        for key, array in result.arrays.items():
            if array.ndim >= 2 and array.size:
                to.write(f"{name}-{key}", "csv", csv_text(array.reshape(len(array), -1).tolist()))


def checked_formats(formats: Sequence[str]) -> list[str]:
    for extension in formats:
        if extension.lower() not in FORMATS:
            raise ParameterError("format", f"takes {', '.join(FORMATS)}, not {extension!r}")
    return list(dict.fromkeys(extension.lower() for extension in formats))


def _pictures(plot: Plot, arrays: Arrays, formats: Sequence[str]) -> dict[str, bytes]:
    if not (wanted := [extension for extension in formats if extension in PICTURES]):
        return {}
    from spikescape.plugins.render.figure import figure_files

    return figure_files([(plot, arrays)], wanted)


def _points(plot: Plot, arrays: Arrays) -> Iterator[dict[str, Any]]:
    for layer in plot.layers:
        if isinstance(layer, Rule):
            yield {"layer": layer.label, "x": None, "y": None, layer.axis: layer.at}
            continue
        names = array_names(layer)
        label = layer.label or (layer.y if isinstance(layer, Line) else layer.low)
        for values in zip(*(arrays[name].tolist() for name in names.values()), strict=True):
            yield {"layer": label, "x": None, "y": None, **dict(zip(names, values, strict=True))}


def _npz(arrays: Arrays) -> bytes:
    write_npz(file := io.BytesIO(), arrays)
    return file.getvalue()


def _save(path: Path, content: bytes | str) -> None:
    with writing_to(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content.encode() if isinstance(content, str) else content
        write_atomically(path, data, durable=False)
