"""The commands that read a session, and the one that tidies it."""

from __future__ import annotations

from pathlib import Path

import click

from spikescape.cli.command import (
    csv_option,
    fail,
    json_option,
    note,
    parse_settings,
    plain_option,
    plot_option,
    plugin_option,
    settings_argument,
)


@click.command("list")
@click.argument("session", type=Path, required=False)
@csv_option
@json_option
@plugin_option
def list_runs(session: Path | None, as_csv: bool, as_json: bool, plugin: tuple[Path, ...]) -> None:
    """List the runs of SESSION, or of your default session.

    CSV and JSON have a row for each point of a sweep, with all its parameters and results.
    """
    from spikescape.api import Table, plugins_in
    from spikescape.cli.display import print_entries, print_table
    from spikescape.cli.stdout import Stdout
    from spikescape.sessions.session import Session, default_folder

    if session is None and not default_folder().exists():
        note("The app has not made your default session yet. Name a session's folder to list it.")
        return
    out = Stdout()
    with Session(session or default_folder(), plugins_in(plugin)) as opened:
        if as_csv or as_json:
            print_table(out, Table(opened, opened.runs()), as_json, as_csv)
        else:
            print_entries(out, opened, ())
        for problem in opened.problems():
            note(f"Warning: {problem}")


@click.command()
@click.argument("session", type=Path)
@click.argument("name")
@settings_argument
@csv_option
@json_option
@plot_option
@plain_option
@plugin_option
def show(
    session: Path,
    name: str,
    settings: tuple[str, ...],
    as_csv: bool,
    as_json: bool,
    plot: str | None,
    plain: bool,
    plugin: tuple[Path, ...],
) -> None:
    """Print the result of a run, or the table of a sweep.

    KEY=VALUE picks points of a sweep. With --plot their curves are overlaid.
    """
    from spikescape.api import Table, plugins_in
    from spikescape.cli.display import print_result, print_table, require_done, showing_partial
    from spikescape.cli.stdout import Stdout
    from spikescape.sessions.selection import finished, labels_of, overlaid, plot_named, select
    from spikescape.sessions.session import Session

    out = Stdout()
    with Session(session, plugins_in(plugin)) as opened:
        runs = select(opened, [name], parse_settings(settings))
        if words := opened.entries[name].note:
            note(words)
        if len(runs) == 1 and not as_csv:
            if log := opened.state(runs[0]).log:
                note(log)
            with showing_partial(out, plain):
                print_result(out, finished(opened, runs[0]), as_json, plot, plain)
            return
        print_table(out, table := Table(opened, runs), as_json, as_csv)
        require_done(table)
        if plot and not (as_json or as_csv):
            results = [finished(opened, run) for run in runs]
            out.plot(*overlaid(results, labels_of(runs), lambda r: plot_named(r, plot)), plain)


@click.command()
@click.argument("session", type=Path)
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--to", "-o", type=Path, metavar="DIR", help="Default: SESSION/export.")
@click.option(
    "--format",
    "-f",
    "formats",
    multiple=True,
    metavar="A,B",
    default=["png,csv"],
    help="Any of png, pdf, svg, csv, json, npz. Default: png,csv.",
)
@plugin_option
def export(
    session: Path,
    names: tuple[str, ...],
    to: Path | None,
    formats: tuple[str, ...],
    plugin: tuple[Path, ...],
) -> None:
    """Write the plots and data of runs to files.

    NAME is a run, a sweep, or a figure or table of session.toml. With none, write them all.
    """
    from spikescape.api import plugins_in
    from spikescape.cli.stdout import Stdout
    from spikescape.sessions.export import Destination, checked_formats
    from spikescape.sessions.report import export_session
    from spikescape.sessions.session import Session

    out, wanted = Stdout(), checked_formats(",".join(formats).split(","))
    with Session(session, plugins_in(plugin)) as opened:
        folder = to or (session if session.is_dir() else opened.folder) / "export"
        destination = Destination(folder, lambda path: out.columns([[str(path)]]))
        missing = export_session(opened, names, destination, wanted)
    if missing:
        fail("\n".join(missing))


@click.command()
@click.argument("session", type=Path)
@click.option("--dry-run", "-n", is_flag=True, help="Only list what would be deleted.")
@plugin_option
def prune(session: Path, dry_run: bool, plugin: tuple[Path, ...]) -> None:
    """Delete the results that no run of SESSION uses any more."""
    from spikescape.api import plugins_in
    from spikescape.cli.stdout import Stdout
    from spikescape.sessions.session import Session

    out = Stdout()
    with Session(session, plugins_in(plugin)) as opened:
        paths = opened.prune(dry_run)
    out.columns([[str(path)] for path in paths])
    note(f"{'Would delete' if dry_run else 'Deleted'} {len(paths)} files.")
