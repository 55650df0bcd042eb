"""The one pluggy hook. It only registers: behaviour lives on the solvers."""

from collections.abc import Iterable

import pluggy

from spikescape.plugins.contract import Solver

GROUP = "spikescape"
hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@hookspec
def spikescape_solvers() -> Iterable[Solver]:
    """Return the solvers that this plugin provides."""
    return ()
