"""Write the page docs/reference.md from what the built-in solvers declare.

python -m spikescape.reference > docs/reference.md
"""

from spikescape.plugins import Parameter, Solver
from spikescape.plugins.discovery import Plugins

HEAD = """\
# Solvers and their parameters

`spikescape solvers NAME` prints the same. A parameter with no default is optional. This page is
generated: after changing a solver, run `python -m spikescape.reference > docs/reference.md`.
"""


def default_text(parameter: Parameter) -> str:
    return "" if parameter.default is None else parameter.text(parameter.parse(parameter.default))


def reference_page() -> str:
    plugins = Plugins()
    builtin = [solver for name, solver in plugins.solvers().items() if plugins.is_builtin(name)]
    return "\n".join([HEAD, *map(_section, builtin)])


def _section(solver: Solver) -> str:
    rows = [("key", "default", "meaning", "takes"), ("---",) * 4]
    rows += [(f"`{p.name}`", default_text(p), p.help, p.takes) for p in solver.parameters]
    table = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"## {solver.name}", "", solver.description, "", *table, ""])


if __name__ == "__main__":
    print(reference_page(), end="")
