"""The built-in solvers. Each imports its mathematics only when a run starts."""
