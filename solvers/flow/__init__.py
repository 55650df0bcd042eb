"""The gradient flow at N → ∞."""
