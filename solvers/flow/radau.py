"""The Radau IIA collocation rule on [0, 1], and polynomials through its nodes."""

import numpy as np
from numpy.polynomial import legendre

from spikescape.solvers.model import Floats

STAGES = 6  # order 11 at panel ends; the kernels in blocks.py are unrolled for it


def _nodes() -> Floats:
    """0, then the roots of P_s − P_{s−1}, which end at 1."""
    roots = legendre.legroots([0.0] * (STAGES - 1) + [-1.0, 1.0]).real
    return np.array([0.0, *(roots[:-1] + 1) / 2, 1.0])


NODES = _nodes()
# Values at the nodes → Legendre coefficients of the polynomial through them.
TO_LEGENDRE = np.linalg.inv(legendre.legvander(2 * NODES - 1, STAGES))


def interpolation(at: Floats, derivative: int = 0) -> Floats:
    """One row for each point: the weights of the node values in the polynomial there."""
    coefficients = legendre.legder(TO_LEGENDRE, derivative, scl=2)
    return np.asarray(legendre.legvander(2 * at - 1, STAGES - derivative) @ coefficients, float)


DERIVATIVE = interpolation(NODES, derivative=1)
