"""The gradient flow at N → ∞, by Radau collocation. docs/flow-method.md derives the method."""

from spikescape.solvers.flow.curves import Sample
from spikescape.solvers.flow.integrator import Flow, FlowFailure, integrate, load_kernels

__all__ = ["Flow", "FlowFailure", "Sample", "integrate", "load_kernels"]
