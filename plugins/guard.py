"""A plugin's `check` runs in the app itself, so a bug in it must cost only that plugin's runs."""

import sys
import threading
from contextlib import redirect_stdout
from dataclasses import replace

from spikescape.plugins.contract import Solver
from spikescape.plugins.parameters import ParameterError, Params

PATIENCE = 5.0  # seconds


def guarded(solver: Solver) -> Solver:
    """The same solver, with a check that returns, or raises ParameterError, in time."""
    if (check := solver.check) is None:
        return solver
    hung = False  # after which it is not waited for again

    def attempt(params: Params, refusals: list[ParameterError]) -> None:
        try:
            check(params)
        except ParameterError as refusal:
            refusals.append(refusal)
        except (Exception, SystemExit) as error:
            problem = f"the check of {solver.name} raised {type(error).__name__}: {error}"
            refusals.append(ParameterError("solver", problem))

    def guarded_check(params: Params) -> None:
        nonlocal hung
        refusals: list[ParameterError] = []
        if not hung:
            thread = threading.Thread(target=attempt, args=(params, refusals), daemon=True)
            with redirect_stdout(sys.stderr):
                thread.start()
                thread.join(PATIENCE)
            hung = thread.is_alive()
        if hung:
            problem = f"the check of {solver.name} did not finish within {PATIENCE:g} s"
            raise ParameterError("solver", problem)
        if refusals:
            raise refusals[0]

    return replace(solver, check=guarded_check)
