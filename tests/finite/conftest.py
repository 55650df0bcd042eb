from itertools import combinations, permutations

import numpy as np
import pytest

from spikescape.plugins import Context
from spikescape.plugins.builtin import finite_amp, finite_descent
from spikescape.plugins.validation import checked


def runner(solver):
    def run(context=None, **given):
        arguments = solver.arguments(solver.resolve(given))
        return checked(solver.solve(arguments, context or Context()))

    return run


@pytest.fixture
def amp():
    return runner(finite_amp.SOLVER)


@pytest.fixture
def descent():
    return runner(finite_descent.SOLVER)


@pytest.fixture
def dense():
    def unpack(entries, n, order):
        tensor = np.zeros((n,) * order)
        indices = np.array(list(combinations(range(n), order))).T
        for axes in permutations(range(order)):
            tensor[tuple(indices[list(axes)])] = entries
        return tensor

    return unpack
