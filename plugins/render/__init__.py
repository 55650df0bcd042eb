"""Drawing a plot in the terminal and into files."""
