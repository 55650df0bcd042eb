from itertools import combinations
from math import comb, factorial

import numpy as np
import pytest

from spikescape.solvers.finite import layout
from spikescape.solvers.finite.tensor import PackedTensor, spiked_tensor


@pytest.fixture
def tiles(monkeypatch):
    def resize(columns, entries):
        monkeypatch.setattr(layout, "TILE_COLUMNS", columns)
        monkeypatch.setattr(layout, "TILE_ENTRIES", entries)
        layout.layout_of.cache_clear()

    yield resize
    layout.layout_of.cache_clear()


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "order"), [(37, 2), (140, 3), (23, 4), (13, 5), (8, 6), (3, 3)])
def test_gradient_and_hessian_match_a_dense_contraction(dense, n, order, precision):
    random = np.random.default_rng(order)
    entries, x = random.normal(size=comb(n, order)).astype(precision), random.normal(size=n)
    matrix = dense(entries, n, order)
    for _ in range(order - 2):
        matrix = matrix @ x
    tensor = PackedTensor(n, order, entries)
    assert tensor.gradient(x) == pytest.approx(matrix @ x / factorial(order - 1), abs=1e-11)
    np.testing.assert_allclose(tensor.hessian(x), matrix / factorial(order - 2), atol=1e-11)


@pytest.mark.parametrize("seed", range(40))
def test_any_tiling_of_any_shape_visits_each_entry_once(tiles, seed):
    random = np.random.default_rng(seed)
    order = int(random.integers(2, 10))
    n = order + int(random.integers(0, 40 // order + 2))
    tiles(int(random.integers(1, 40)), int(random.integers(1, 300)))
    x = random.normal(size=n)
    x[random.integers(n)] = 0
    indices = np.array(list(combinations(range(n), order)))

    spike = spiked_tensor(x, order, spike=2.0, noise=0.0, seed=0).entries
    np.testing.assert_allclose(spike, 2 * x[indices].prod(axis=1), rtol=1e-6)

    entries, expected = random.normal(size=len(indices)), np.zeros(n)
    for a in range(order):
        np.add.at(expected, indices[:, a], entries * x[np.delete(indices, a, 1)].prod(axis=1))
    np.testing.assert_allclose(PackedTensor(n, order, entries).gradient(x), expected, atol=1e-11)
