"""The command line. Commands import what they need when they run, which keeps --help quick."""

import sys
from pathlib import Path
from typing import Any

import click

from spikescape.cli import browsing, extending, solving
from spikescape.cli.command import BAD_INPUT, Group, fail, jobs_option, plain_option, plugin_option
from spikescape.sessions import VERSION


@click.group(
    cls=Group,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    subcommand_metavar="[COMMAND] ...",
)
@click.version_option(VERSION)
@plugin_option
@jobs_option
@plain_option
@click.pass_context
def main(context: click.Context, /, **options: Any) -> None:
    """A workbench for the spiked matrix-tensor model.

    With no command, open the app on your default session. Start with `spikescape solvers` to work
    from the shell.
    """
    if context.invoked_subcommand is None:
        context.invoke(open_app, session=None, **options)
    else:  # options given before the command count for the command
        given = {name: value for name, value in options.items() if value}
        context.default_map = {context.invoked_subcommand: given}


@main.command("open")
@click.argument("session", type=Path)
@plugin_option
@jobs_option
@plain_option
def open_app(session: Path | None, plugin: tuple[Path, ...], jobs: int | None, plain: bool) -> None:
    """Open the app on the folder SESSION."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        fail("the app needs a terminal (over SSH: ssh -t); see spikescape --help", BAD_INPUT)
    from spikescape.tui import launch

    launch(session, plugins=plugin, plain=plain, jobs=jobs)


for command in (
    extending.solvers,
    solving.run,
    solving.sweep,
    solving.compute,
    solving.paper,
    browsing.list_runs,
    browsing.show,
    browsing.export,
    browsing.prune,
    extending.new_plugin,
):
    main.add_command(command)
