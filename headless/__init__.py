"""Spikescape: a workbench for the spiked matrix-tensor model."""
