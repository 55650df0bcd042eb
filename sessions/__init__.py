"""What is asked for, what came out, and running the one to get the other."""

VERSION = "0.1.0"  # of Spikescape, as each result records it; pyproject.toml reads it from here
