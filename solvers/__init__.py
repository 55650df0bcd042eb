"""The mathematics: plain functions of numbers and arrays."""
