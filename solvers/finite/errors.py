"""The two ways in which a run on an instance can end without an answer."""


class BadInput(ValueError):
    """The run cannot be done as asked. `field` names the parameter to change."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(field, problem)
        self.field = field
        self.problem = problem


class Breakdown(ArithmeticError):
    """An algorithm met a state from which it cannot go on."""
