from typing import Any

import click

from rosenblatt.cli.reading import Reading, file_options, files_argument
from rosenblatt.cli.tracing import open_points, point_options, run_options, run_trace


@click.command(short_help="Print the textbook's table of updates.")
@files_argument
@click.option("--dual", is_flag=True, help="Run the dual form.")
@click.option("--pocket", is_flag=True, help="Keep the weights with the fewest errors. The order is then cyclic.")
@click.option(
    "--format", "markup", type=click.Choice(["text", "markdown", "latex"]), default="text", help="By default text."
)
@click.option(
    "--max-steps",
    type=click.IntRange(0),
    default=40,
    metavar="N",
    help="Leave out the middle of a table of more than N steps. By default 40; 0 shows all.",
)
@run_options
@point_options
@file_options
def trace(
    files: tuple[str, ...],
    dual: bool,
    pocket: bool,
    markup: str,
    max_steps: int,
    lr: float,
    order: str | list[int] | None,
    max_updates: int,
    seed: int,
    **options: Any,
) -> None:
    """Run the perceptron as the textbook states it, on a file's numbers as they are, and print every update.

    There must be two classes. The label that sorts last is the positive one.

    \b
    Example:
      printf '3,3,1\\n4,3,1\\n1,1,-1\\n' | rosenblatt trace - --dual
    """
    if dual and pocket:
        raise click.UsageError("Give --dual or --pocket, not both.")
    algorithm = "dual" if dual else "pocket" if pocket else "primal"
    result = run_trace(open_points(files, Reading(**options)), algorithm, lr, order, max_updates, seed)
    click.echo(getattr(result, f"to_{markup}")(max_steps or None))
    if markup != "text" and not result.converged:
        click.echo(result.stop_reason, err=True)
