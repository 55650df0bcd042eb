"""The curvature of the loss along the sphere."""

import numpy as np
from threadpoolctl import threadpool_limits

from spikescape.solvers.finite.instance import Instance, Point
from spikescape.solvers.model import Floats


def tangent_eigenvalues(instance: Instance, point: Point) -> Floats:
    """The N − 1 eigenvalues of ∇²L + μ on the plane tangent at x, lowest first."""
    hessian = np.zeros((instance.n, instance.n))
    for order, tensor in instance.tensors.items():
        hessian -= instance.weights[order] * tensor.hessian(point.x)
    with threadpool_limits(1):  # the last digits would depend on the number of threads
        eigenvalues = np.linalg.eigvalsh(_restrict(hessian, point.x))
    return np.asarray(eigenvalues + point.mu)


def _restrict(matrix: Floats, normal: Floats) -> Floats:
    """Reflect `normal` onto the first axis (Householder), and drop that axis."""
    mirror = normal.copy()
    mirror[0] += np.copysign(np.linalg.norm(normal), normal[0])
    mirror /= np.linalg.norm(mirror)
    matrix -= np.outer(2 * mirror, mirror @ matrix)
    matrix -= np.outer(matrix @ mirror, 2 * mirror)
    return matrix[1:, 1:]


def kind_of_point(lowest: float, point: Point) -> str:
    """Name a stationary point. Within what is left of the gradient, an eigenvalue has no sign."""
    if abs(lowest) <= 10 * point.gradient_norm + 1e-12 * point.force_norm:
        return "marginal"
    return "minimum" if lowest > 0 else "saddle"
