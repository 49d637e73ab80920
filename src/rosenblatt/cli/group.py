"""The commands as one group, in which every failure becomes one line."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from rosenblatt import __version__
from rosenblatt.cli.evaluate import evaluate
from rosenblatt.cli.export import export
from rosenblatt.cli.inspect import inspect
from rosenblatt.cli.plot import plot
from rosenblatt.cli.predict import predict
from rosenblatt.cli.printing import printable
from rosenblatt.cli.separable import separable
from rosenblatt.cli.trace import trace
from rosenblatt.cli.train import train
from rosenblatt.cli.update import update

# A shell reports 128 plus the number of the signal: SIGINT and SIGPIPE.
_INTERRUPTED, _CLOSED_PIPE = 130, 141


def _failure(message: str, status: int = 1) -> click.ClickException:
    failure = click.ClickException(printable(" ".join(message.splitlines())))
    failure.exit_code = status  # type: ignore[misc]
    return failure


@contextmanager
def _in_one_line() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise click.exceptions.Exit(_INTERRUPTED) from None
    except BrokenPipeError:
        raise click.exceptions.Exit(_CLOSED_PIPE) from None
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        advice = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
        raise _failure(error.format_message() + advice, error.exit_code) from None
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise _failure(f"{place}{error.strerror or error}") from None
    except MemoryError:
        raise _failure("There is not enough memory for this job.") from None
    except (ValueError, ImportError) as error:
        raise _failure(str(error)) from None


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _in_one_line():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _in_one_line():
            return super().invoke(ctx)


@click.group(
    "rosenblatt",
    cls=_Commands,
    commands=[train, predict, evaluate, update, inspect, export, trace, separable, plot],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def commands() -> None:
    """A fast, exact and teachable perceptron: from a file to a model in one command.

    \b
    Example:
      rosenblatt train wine.csv -o wine.model
      rosenblatt predict wine.model new.csv
    """
