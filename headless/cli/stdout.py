"""Standard output, kept for results alone."""

from __future__ import annotations

import os
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from spikescape.plugins.render.text import printable

if TYPE_CHECKING:
    from spikescape.plugins import Plot
    from spikescape.plugins.contract import Arrays


class Stdout:
    """From its making on, whatever else this process prints, even from C, goes to stderr."""

    def __init__(self) -> None:
        self.terminal = sys.stdout.isatty()
        self.size = shutil.get_terminal_size()
        encoding = sys.stdout.encoding if self.terminal else "utf-8"
        self._file = os.fdopen(os.dup(1), "w", encoding=encoding, errors="replace")
        os.dup2(2, 1)

    def write(self, text: str) -> None:
        try:
            self._file.write(text)
            self._file.flush()
        except BrokenPipeError:
            self._file.close()  # which raises it again; left open, Python would complain on exit
            raise

    def line(self, text: str = "", *, bold: bool = False) -> None:
        text = printable(text)
        if self.terminal:
            text = textwrap.fill(text, self.size.columns, break_on_hyphens=False)
        self.write(self._styled(text, bold) + "\n")

    def columns(self, rows: Sequence[Sequence[str]], *, header: bool = False) -> None:
        """Align cells. On a terminal the last column wraps, if that leaves it room to be read."""
        cells = [[printable(cell) for cell in row] for row in rows]
        widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)][:-1]
        indent = sum(widths)
        room = self.size.columns - indent - 1 if self.terminal else 0
        lines = []
        for number, (*first, last) in enumerate(cells):
            if 24 <= room < len(last):
                last = ("\n" + " " * indent).join(textwrap.wrap(last, room, break_on_hyphens=False))
            text = "".join(map(str.ljust, first, widths)) + last
            lines.append(self._styled(text.rstrip(), header and number == 0) + "\n")
        self.write("".join(lines))

    def plot(self, plot: Plot, arrays: Arrays, plain: bool) -> None:
        from rich.console import Console

        from spikescape.plugins.render.terminal import TerminalPlot

        height = min(max(self.size.lines - 10, 14), 26)
        self.line()
        console = Console(file=self._file, width=self.size.columns)
        console.print(TerminalPlot(plot, arrays, height, plain))

    def _styled(self, text: str, bold: bool) -> str:
        return click.style(text, bold=True) if bold and self.terminal else text
