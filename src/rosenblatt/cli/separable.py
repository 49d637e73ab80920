import math
from typing import Any

import click

from rosenblatt.cli.printing import json_option, say, say_json
from rosenblatt.cli.reading import Reading, column_options, file_options, files_argument
from rosenblatt.cli.tracing import open_points, require_two_classes


@click.command(short_help="Prove whether a hyperplane separates two classes.")
@files_argument
@click.option(
    "--time-limit",
    type=click.FloatRange(0, min_open=True),
    default=60.0,
    metavar="SECONDS",
    help="Give up on a proof after this long. By default 60.",
)
@json_option
@column_options
@file_options
def separable(files: tuple[str, ...], time_limit: float, as_json: bool, **options: Any) -> None:
    """Prove that a hyperplane separates a file's two classes, or that none does.

    Separable data also gets Novikoff's bound on the number of updates. With --json comes the whole proof.

    \b
    Example:
      printf '0,0,no\\n0,1,yes\\n1,0,yes\\n1,1,no\\n' | rosenblatt separable -
    """
    points = open_points(files, Reading(**options))
    require_two_classes(points)
    from rosenblatt.theory import check_separable, mistake_bound

    verdict = check_separable(points.X, points.y, time_limit=time_limit)
    bound = mistake_bound(points.X, points.y, time_limit=time_limit) if verdict.separable else None
    if not as_json:
        say(str(verdict), *([str(bound)] if bound else []))
        return
    result = {"separable": verdict.separable, "features": points.names, "classes": verdict.classes.tolist()}
    for name in ("w", "b", "rows", "weights", "point", "reason"):
        if (evidence := getattr(verdict, name)) is not None:
            result[name] = evidence.tolist() if hasattr(evidence, "tolist") else evidence
    for name in ("radius", "margin", "bound") if bound else ():
        result[name] = value if math.isfinite(value := getattr(bound, name)) else None
    say_json(result)
