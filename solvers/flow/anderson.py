"""Anderson acceleration of a fixed-point map: GMRES, for a map that is not quite linear."""

from collections.abc import Callable

import numpy as np

from spikescape.solvers.jit import kernel
from spikescape.solvers.model import Floats


def fixed_point(
    step: Callable[[Floats], Floats], x: Floats, weights: Floats, tolerance: float, most: int
) -> tuple[Floats, float]:
    """Iterate at most `most` times. Return the last image and the largest weighted change."""
    changes, images = np.empty((2, most, x.size))
    for count in range(most):
        image = step(x)
        x = x.copy()
        size = _mix(x.ravel(), image.ravel(), weights.ravel(), changes, images, count)
        if not tolerance < size < 1:  # converged, or lost, or NaN
            break
    return image, size


@kernel()
def _mix(
    x: Floats, image: Floats, weights: Floats, changes: Floats, images: Floats, count: int
) -> float:
    """Replace x by the mix of all images so far whose weighted change is least.

    Row count − 1 of `changes` and `images` holds the last best mix. The rows before it hold
    differences, with the changes orthonormal.
    """
    change, mixed = changes[count], images[count]
    size = 0.0
    for k in range(len(x)):
        change[k], mixed[k] = weights[k] * (image[k] - x[k]), image[k]
        if not abs(change[k]) <= size and size == size:
            size = abs(change[k])
    for row in range(count):
        direction, shift = changes[row], images[row]
        if row == count - 1:
            length = 1e-300
            for k in range(len(x)):
                direction[k] -= change[k]
                length += direction[k] * direction[k]
            scale = length**-0.5
            for k in range(len(x)):
                direction[k], shift[k] = scale * direction[k], scale * (shift[k] - mixed[k])
        overlap = 0.0
        for k in range(len(x)):
            overlap += direction[k] * change[k]
        for k in range(len(x)):
            change[k] -= overlap * direction[k]
            mixed[k] -= overlap * shift[k]
    for k in range(len(x)):
        x[k] = mixed[k]
    return size
