import math
from typing import Any

import click

from rosenblatt.cli.printing import json_option, say, say_json
from rosenblatt.cli.reading import Reading, file_options, files_argument
from rosenblatt.cli.tracing import open_points, point_options, require_two_classes

_SPELT_OUT, _MOST_SHOWN = 3, 100  # Features: the verdict itself gives a plane of up to three.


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
@point_options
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
        say(str(verdict))
        if verdict.w is not None and len(verdict.w) > _SPELT_OUT:
            say(
                f"w = {tuple(verdict.w.tolist())}, b = {verdict.b}"
                if len(verdict.w) <= _MOST_SHOWN
                else "--json gives w and b."
            )
        if bound:
            say(str(bound))
        return
    result = {"separable": verdict.separable, "features": points.names, "classes": verdict.classes.tolist()}
    for name in ("w", "b", "rows", "weights", "point", "reason"):
        if (evidence := getattr(verdict, name)) is not None:
            result[name] = evidence.tolist() if hasattr(evidence, "tolist") else evidence
    for name in ("radius", "margin", "bound") if bound else ():
        result[name] = value if math.isfinite(value := getattr(bound, name)) else None
    say_json(result)
