from pathlib import Path
from typing import Any

import click

from rosenblatt.cli.models import first_index_option, open_with_model
from rosenblatt.cli.outputs import check_output, output_option, write_output
from rosenblatt.cli.printing import note, tell_notes
from rosenblatt.cli.reading import Reading, file_options, files_argument
from rosenblatt.cli.tracing import open_points, point_options, run_options, run_trace
from rosenblatt.files.wording import counted, listed

_FORMATS = ("png", "svg", "pdf", "gif")


@click.command(short_help="Draw the points and the boundary, or animate the updates.")
@files_argument
@output_option("OUT", "The picture: a .png, .svg or .pdf, or a .gif for an animation.")
@click.option(
    "--model", "model_path", type=click.Path(readable=False, path_type=Path), metavar="MODEL", help="Draw this model."
)
@run_options
@point_options
@first_index_option
@file_options
def plot(
    files: tuple[str, ...],
    output: Path,
    model_path: Path | None,
    lr: float,
    order: str | list[int] | None,
    max_updates: int,
    seed: int,
    first_index: int | None,
    **options: Any,
) -> None:
    """Draw a file's points by class, with the boundary between the classes.

    Without --model, the boundary is learned from the file's columns of numbers. A .gif shows the textbook's
    algorithm update by update, and needs two classes.

    \b
    Example:
      rosenblatt plot penguins.csv --model penguins.model -o penguins.png
      printf '3,3,1\\n4,3,1\\n1,1,-1\\n' | rosenblatt plot - -o updates.gif
    """
    image_format = output.suffix.lower().removeprefix(".")
    if image_format not in _FORMATS:
        raise click.UsageError(f"The output's name must end in one of {', '.join(f'.{each}' for each in _FORMATS)}.")
    if model_path and image_format == "gif":
        raise click.UsageError("A saved model keeps no updates to animate: leave out --model, or draw a .png.")
    if model_path and (options["roles"] or options["positive"]):
        raise click.UsageError("A saved model has its own columns and classes: --role and --positive do not apply.")
    check_output(output, [*files, *filter(None, [model_path])])
    from rosenblatt.plot.pictures import animation_gif, points_picture

    reading = Reading(**options)
    if model_path:
        image = _model_picture(model_path, files, reading, first_index, image_format)
    elif image_format == "gif":
        image = animation_gif(
            run_trace(open_points(files, reading, lenient=True), "primal", lr, order, max_updates, seed)
        )
    else:
        points = open_points(files, reading, lenient=True)
        trace = run_trace(points, "primal", lr, order, max_updates, seed) if len(points.classes) == 2 else None
        if trace and not trace.converged:
            note(f"The textbook's algorithm has mistakes left after {counted(max_updates, 'update')}.")
            trace = None
        if not trace and len(points.classes) > 1:
            note("The boundary is that of an averaged perceptron, trained on these points.")
        image = points_picture(points, trace, image_format)
    write_output(output, [image])
    note(f"Saved {output}.")


def _model_picture(
    path: Path, files: tuple[str, ...], reading: Reading, first_index: int | None, image_format: str
) -> bytes:
    from rosenblatt.plot.pictures import model_picture

    model, source = open_with_model(path, files, reading, first_index)
    parser = model.parser("evaluate", reading.table_options())
    parts = list(parser.parse_all(source, source))
    labels = list(parser.statistics.labels.counts())
    image, n_gaps = model_picture(model, parts, labels, image_format)
    tell_notes(source, parser.statistics.notes())
    if unknown := model.classes.unknown(labels):
        note(f"The model never saw the labels {listed(unknown)}.")
    if n_gaps:
        note(f"Left out {counted(n_gaps, 'row')} with a missing number.")
    return image
