"""The commands that compute."""

from __future__ import annotations

import signal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from spikescape.cli.command import (
    BAD_INPUT,
    csv_option,
    fail,
    jobs_option,
    json_option,
    note,
    parse_settings,
    plain_option,
    plot_option,
    plugin_option,
    scheduler_option,
    settings_argument,
)

if TYPE_CHECKING:
    from spikescape.api import Table
    from spikescape.sessions.session import Session

session_option = click.option(
    "--session", type=Path, metavar="DIR", help="Save in this session, and reuse what it has."
)
name_option = click.option("--name", metavar="NAME", help="The name in the session.")


@click.command()
@click.argument("solver")
@settings_argument
@json_option
@session_option
@name_option
@plot_option
@plain_option
@plugin_option
def run(
    solver: str,
    settings: tuple[str, ...],
    as_json: bool,
    session: Path | None,
    name: str | None,
    plot: str | None,
    plain: bool,
    plugin: tuple[Path, ...],
) -> None:
    """Do one run, and print its summary and a plot.

    `spikescape solvers SOLVER` lists the keys. Numbers may be inf, or fractions such as 1/2.7.
    """
    from spikescape.api import plugins_in, run_one
    from spikescape.cli.display import print_result, showing_partial
    from spikescape.cli.stdout import Stdout

    out, plugins = Stdout(), plugins_in(plugin, solver)
    in_this_process = session is None and plugins.is_builtin(solver)
    if in_this_process and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        # Python would notice Ctrl-C only once compiled code returns, and there is nothing to save.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    with showing_partial(out, plain):
        result = run_one(plugins, solver, parse_settings(settings), session, name, progress=True)
    print_result(out, result, as_json, plot, plain)


@click.command()
@click.argument("solver")
@settings_argument
@csv_option
@json_option
@session_option
@name_option
@jobs_option
@scheduler_option
@plugin_option
def sweep(
    solver: str,
    settings: tuple[str, ...],
    as_csv: bool,
    as_json: bool,
    session: Path | None,
    name: str | None,
    jobs: int | None,
    scheduler: str | None,
    plugin: tuple[Path, ...],
) -> None:
    """Run every combination of the values, and print a table.

    \b
    key=a,b,c        these values
    key=lo:hi:n      n values, evenly spaced
    key=lo:hi:n:log  n values, evenly spaced in the logarithm
    """
    from spikescape.api import plugins_in, run_many
    from spikescape.cli.display import print_table, require_done
    from spikescape.cli.stdout import Stdout

    out, plugins, given = Stdout(), plugins_in(plugin, solver), parse_settings(settings)
    for ending in (signal.SIGHUP, signal.SIGTERM):
        # Workers outlive this process, which is of no use if nobody knows where they save.
        if session is None and signal.getsignal(ending) is signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    table = run_many(plugins, solver, given, session, name, jobs, scheduler, True)
    print_table(out, table, as_json, as_csv)
    require_done(table)


@click.command()
@click.argument("session", type=Path)
@click.argument("names", nargs=-1, metavar="[NAME]...")
@jobs_option
@scheduler_option
@plugin_option
def compute(
    session: Path,
    names: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    plugin: tuple[Path, ...],
) -> None:
    """Run whatever SESSION lacks, or lacks of the named runs."""
    from spikescape.api import plugins_in
    from spikescape.cli.display import print_entries, require_done
    from spikescape.cli.stdout import Stdout
    from spikescape.sessions.session import Session

    out = Stdout()
    with Session(session, plugins_in(plugin)) as opened:
        table = _compute(opened, names, jobs, scheduler)
        print_entries(out, opened, names)
        problems = [opened.entries[name].problem for name in names or opened.entries]
        if any(problems):
            fail("\n".join(filter(None, problems)), BAD_INPUT)
        require_done(table)


@click.command()
@click.argument("folder", type=Path, metavar="DIR")
@jobs_option
@scheduler_option
def paper(folder: Path, jobs: int | None, scheduler: str | None) -> None:
    """Make the paper's figures and table in DIR.

    DIR becomes a session that you can open and edit. A second call keeps your edits.
    """
    from spikescape.cli.display import print_stated, require_done
    from spikescape.cli.stdout import Stdout
    from spikescape.sessions.export import Destination
    from spikescape.sessions.paper import install_paper
    from spikescape.sessions.report import Report
    from spikescape.sessions.session import Session

    out = Stdout()
    install_paper(folder)
    with Session(folder) as session:
        report = Report(session)
        table = _compute(session, (), jobs, scheduler)
        note(f"Drawing {len(report.figures)} figures in {folder}")
        for missing in report.write(Destination(folder), ["png", "pdf"]):
            note(missing)
        require_done(table)
        print_stated(out, report.stated_rows())


def _compute(
    session: Session, names: tuple[str, ...], jobs: int | None, scheduler: str | None
) -> Table:
    from spikescape.api import Table, compute_runs
    from spikescape.sessions.selection import select

    runs = select(session, names or list(session.entries))
    compute_runs(session, runs, jobs, scheduler, progress=True)
    return Table(session, runs)
