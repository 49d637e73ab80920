"""What `trace`, `separable` and `plot` share: a file's raw points, and the options of a textbook run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from rosenblatt.cli.printing import tell_notes
from rosenblatt.cli.reading import Reading, column_options, together
from rosenblatt.files.wording import listed

if TYPE_CHECKING:
    from rosenblatt.tables.points import Points
    from rosenblatt.textbook.trace import Trace

_ORDERS = ("restart", "cyclic", "random")


def _order(ctx: click.Context, parameter: click.Parameter, order: str | None) -> str | list[int] | None:
    if order is None or order in _ORDERS:
        return order
    points = [point.strip().removeprefix("x") for point in order.split(",")]
    if not all(point.isdecimal() and int(point) for point in points):
        raise click.BadParameter(f"{order!r} is neither {', '.join(_ORDERS)} nor a list of points such as 1,3,3.")
    return [int(point) - 1 for point in points]


point_options = together(
    column_options, click.option("--positive", metavar="LABEL", help="Set this class against all the others.")
)

run_options = together(
    click.option("--lr", type=float, default=1.0, metavar="RATE", help="The learning rate. By default 1."),
    click.option(
        "--order",
        metavar="ORDER",
        callback=_order,
        help="How the next mistake is found: restart (the default), cyclic, random, or points to try first, "
        "such as 1,3,3.",
    ),
    click.option(
        "--max-updates",
        type=click.IntRange(0),
        default=100_000,
        metavar="N",
        help="Stop after N updates. By default 100,000.",
    ),
    click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Seeds the random order."),
)


def open_points(files: Sequence[str], reading: Reading, *, lenient: bool = False) -> Points:
    from rosenblatt.tables.points import read_points

    source = reading.open_and_tell(files)
    points = read_points(source, reading.table_options(), lenient=lenient)
    if reading.positive is not None:
        points = points.against_the_rest(reading.positive)
    tell_notes(source, points.notes)
    return points


def require_two_classes(points: Points) -> None:
    if len(points.classes) > 2:
        raise ValueError(
            f"A hyperplane splits two classes, but the target has {len(points.classes):,}: "
            f"{listed(points.classes.names)}. To set one against the rest, give --positive LABEL."
        )


def run_trace(
    points: Points, algorithm: str, lr: float, order: str | list[int] | None, max_updates: int, seed: int
) -> Trace:
    from rosenblatt import textbook

    require_two_classes(points)
    if isinstance(order, list) and max(order) >= len(points.codes):
        raise ValueError(f"--order names point {max(order) + 1}, but the last one is {len(points.codes)}.")
    chosen = {} if order is None else {"order": order}
    trace = getattr(textbook, algorithm)(points.X, points.y, lr, max_updates=max_updates, random_state=seed, **chosen)
    trace.feature_names = points.names
    return trace
