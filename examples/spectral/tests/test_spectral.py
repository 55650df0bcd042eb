import pytest
from spikescape_spectral import spikescape_solvers

from spikescape.plugins.testing import check_solver

(SPECTRAL,) = spikescape_solvers()


def test_above_the_threshold_the_top_eigenvector_finds_the_signal():
    summary = check_solver(SPECTRAL, inv_delta2=4, n=500).summary
    assert summary["m_theory"] == pytest.approx(0.75**0.5)
    assert summary["m"] == pytest.approx(summary["m_theory"], abs=0.05)
    assert summary["top"] == pytest.approx(2 + 1 / 2, abs=0.2)


def test_below_the_threshold_it_finds_nothing():
    summary = check_solver(SPECTRAL, inv_delta2=0.25, n=500).summary
    assert summary["m_theory"] == 0
    assert summary["m"] < 0.25
