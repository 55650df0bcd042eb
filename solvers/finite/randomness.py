"""One seed gives an independent stream of random numbers for each purpose."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    SIGNAL = 1
    NOISE = 2
    ALGORITHM = 3


def stream(seed: int, purpose: Purpose, order: int = 0, piece: int = 0) -> np.random.Generator:
    sequence = np.random.SeedSequence(seed, spawn_key=(purpose, order, piece))
    return np.random.Generator(np.random.SFC64(sequence))
