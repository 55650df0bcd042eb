import os
import re
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from math import comb, factorial, sqrt

import numpy as np
import pytest

from spikescape.plugins import ParameterError
from spikescape.solvers.finite import room
from spikescape.solvers.finite.instance import generate
from spikescape.solvers.finite.layout import layout_of
from spikescape.solvers.model import Model


def spike(x, order):
    """The noiseless entries of (1) and (2)."""
    indices = np.array(list(combinations(range(len(x)), order)))
    return sqrt(factorial(order - 1)) / len(x) ** ((order - 1) / 2) * x[indices].prod(axis=1)


@pytest.mark.parametrize(("n", "order"), [(400, 2), (80, 3), (35, 4)])
def test_entries_are_the_spike_plus_white_gaussian_noise(n, order):
    delta = 1e-4
    instance = generate(Model.of({order: 1 / delta}), n, seed=3)
    assert instance.signal @ instance.signal == pytest.approx(n)
    noise = (instance.tensors[order].entries - spike(instance.signal, order)) / sqrt(delta)
    along_spike = spike(instance.signal, order) / spike(instance.signal, order).std()
    neighbours = noise[1:] * noise[:-1]
    for centred in (noise, noise**2 - 1, noise**4 - 3, neighbours, noise * along_spike):
        assert abs(centred.mean()) < 4 * centred.std() / sqrt(len(centred))


def test_each_piece_and_seed_has_its_own_noise_and_channels_do_not_interfere():
    alone = generate(Model.of({3: 1}), 240, seed=0).tensors[3].entries
    mixed = generate(Model.of({2: 5, 3: 1}), 240, seed=0).tensors[3].entries
    other = generate(Model.of({3: 1}), 240, seed=1).tensors[3].entries
    assert np.array_equal(alone, mixed)
    for unrelated in (other[: 2**20], alone[2**20 : 2**21]):
        assert abs(np.corrcoef(alone[: 2**20], unrelated)[0, 1]) < 0.004


@pytest.mark.parametrize(("n", "strengths"), [(60, {2: 2.7, 3: 1}), (24, {2: 1, 3: 2, 4: 0.5})])
def test_the_force_is_the_slope_of_equation_3(n, strengths):
    instance = generate(Model.of(strengths), n, seed=1)
    point = instance.at(np.random.default_rng(0).normal(size=n))

    def loss(x):
        data = {k: tensor.entries.astype(float) for k, tensor in instance.tensors.items()}
        return sum(s / 2 * np.sum((data[k] - spike(x, k)) ** 2) for k, s in strengths.items())

    def without_data(x):
        return sum(s / 2 * np.sum(spike(x, k) ** 2) for k, s in strengths.items())

    def slope(function, tangent, h=1e-3):
        return (function(point.x + h * tangent) - function(point.x - h * tangent)) / (2 * h)

    for direction in np.eye(n)[:4]:
        tangent = direction - (direction @ point.x) * point.x / n
        neglected = slope(without_data, tangent)
        assert slope(loss, tangent) - neglected == pytest.approx(
            -point.velocity @ tangent, abs=1e-7
        )
        assert abs(neglected) < 20 / n
    constant = loss(0 * point.x) + without_data(point.x)
    assert point.loss == pytest.approx((loss(point.x) - constant) / n, abs=1e-11)


DIGEST = """
import hashlib
from spikescape.plugins import Context
from spikescape.plugins.builtin.finite_amp import SOLVER
given = dict(n=260, max_iterations=5, keep_instance=True, eigenvalues=5)
arrays = SOLVER.solve(SOLVER.arguments(SOLVER.resolve(given)), Context()).arrays
print(hashlib.sha256(b"".join(array.tobytes() for array in arrays.values())).hexdigest())
"""


def test_instances_and_results_are_the_same_to_the_bit_on_any_number_of_threads():
    def digest(threads):
        limits = dict.fromkeys(("NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
        return subprocess.check_output([sys.executable, "-c", DIGEST], env=os.environ | limits)

    assert len(layout_of(260, 3).tiles) > 3
    assert digest(1) == digest(3)


def test_several_threads_may_run_solvers_at_once(amp):
    def estimate(_):
        return amp(n=200, max_iterations=20).arrays["estimate"]

    with ThreadPoolExecutor(3) as pool:
        assert all(np.array_equal(other, estimate(0)) for other in pool.map(estimate, range(3)))


def test_one_packed_instance_is_all_that_several_seeds_hold(amp):
    amp(n=10, max_iterations=1)  # loads the kernels
    tracemalloc.start()
    amp(n=400, seeds=2, max_iterations=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 1 < peak / (4 * comb(400, 3)) < 1.05


@pytest.mark.parametrize("given", [{"p": 3}, {"p": 5}, {"deltap": "inf", "eigenvalues": 1}])
def test_a_size_that_cannot_fit_is_refused_with_the_largest_that_can(amp, monkeypatch, given):
    monkeypatch.setattr(room, "available_bytes", lambda: room.COMPILER_BYTES + 10**7)
    with pytest.raises(ParameterError, match=r"n: N = 100000 needs \S+ GB") as refusal:
        amp(n=100_000, **given)
    largest = int(re.search(r"largest N that fits is (\d+)", str(refusal.value))[1])
    assert amp(n=largest, max_iterations=1, **given).summary["n"] == largest
    with pytest.raises(ParameterError, match=f"fits is {largest}$"):
        amp(n=largest + 1, **given)


def test_a_size_beyond_any_float_is_refused_too(amp):
    with pytest.raises(
        ParameterError, match=r"needs \S+e\+\d{4} GB.*largest N that fits is 1\d\d$"
    ):
        amp(n=10**15, p=100)
