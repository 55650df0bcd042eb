"""What all commands share: options, `key=value` words, and how errors end a command."""

import atexit
import gc
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

import click

FAILED, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def _plugin_file(word: str) -> Path:
    if not (file := Path(word)).is_file():
        fail(f"plugin: there is no file {word}", BAD_INPUT)
    return file


plugin_option = click.option(
    "--plugin",
    multiple=True,
    type=_plugin_file,
    metavar="FILE",
    help="Load solvers from this .py file.",
)
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Runs at a time. Default: all cores."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."
)
plain_option = click.option(
    "--plain", is_flag=True, envvar="SPIKESCAPE_PLAIN", help="Plot without braille characters."
)
plot_option = click.option("--plot", metavar="NAME", help="Draw this plot instead of the first.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
settings_argument = click.argument("settings", nargs=-1, metavar="[KEY=VALUE]...")


class Group(click.Group):
    """Lists commands in the order they were added, and turns errors into one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        # Imports make many objects and no garbage. Searching them, as they load and again on exit,
        # takes a sixth of a short command's time.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt as interruption:
            note(" ".join(["Interrupted.", *getattr(interruption, "__notes__", [])]))
            raise SystemExit(INTERRUPTED) from None
        except BrokenPipeError:
            raise SystemExit(PIPE_CLOSED) from None
        except OSError as error:
            fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except Exception as error:
            from spikescape.plugins import ParameterError, SolverError
            from spikescape.sessions.files import SessionError

            if not isinstance(error, ParameterError | SessionError | SolverError):
                raise
            for log in getattr(error, "__notes__", []):
                note(log)
            fail(str(error), FAILED if isinstance(error, SolverError) else BAD_INPUT)


def note(message: str) -> None:
    """Tell the user something that is not a result."""
    from spikescape.plugins.render.text import printable

    click.echo(printable(message, multiline=True), err=True)


def fail(message: str, status: int = FAILED) -> NoReturn:
    note(f"Error: {message}")
    raise SystemExit(status)


def parse_settings(words: Iterable[str]) -> dict[str, str]:
    from spikescape.plugins import ParameterError

    settings = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not (key and equals):
            raise ParameterError(word, "write each parameter as key=value, with no spaces")
        if key in settings:
            raise ParameterError(key, "is given twice")
        settings[key] = value
    return settings
