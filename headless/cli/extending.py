"""The commands about solvers and plugins."""

from pathlib import Path

import click

from spikescape.cli.command import note, plugin_option


@click.command()
@click.argument("name", required=False)
@plugin_option
def solvers(name: str | None, plugin: tuple[Path, ...]) -> None:
    """List the solvers, or the parameters of one."""
    from spikescape.cli.stdout import Stdout
    from spikescape.plugins.discovery import Plugins
    from spikescape.reference import default_text

    out, plugins = Stdout(), Plugins(plugin)
    if name is None:
        out.columns([(each.name, each.description) for each in plugins.solvers().values()])
        for problem in plugins.problems():
            note(f"Warning: {problem}")
        return
    solver = plugins.solver(name)
    out.line(f"{solver.name}, version {solver.version}, from {plugins.origin(name)}", bold=True)
    out.line(solver.description)
    out.line()
    rows = [
        (p.name, default_text(p) or "–", f"{p.help} Takes {p.takes}.") for p in solver.parameters
    ]
    out.columns([("key", "default", "meaning"), *rows], header=True)


@click.command("new-plugin")
@click.argument("name")
def new_plugin(name: str) -> None:
    """Start a package with a solver of your own, called NAME."""
    from spikescape.scaffold import write_plugin

    folder = write_plugin(name, Path())
    click.echo(
        f"Wrote {folder}. In the environment that has Spikescape:\n\n"
        f"  pip install --editable ./{folder}\n"
        f"  spikescape run {name}\n"
        f"  pytest {folder}"
    )
