from pathlib import Path
from typing import Any

import click

from rosenblatt.cli.outputs import check_output, checkpoint_for, output_option, save_model
from rosenblatt.cli.printing import json_option, say, say_json, tell_notes
from rosenblatt.cli.progress import Bar
from rosenblatt.cli.reading import Reading, column_options, file_options, files_argument
from rosenblatt.cli.summary import facts_of, role_lines, score_lines, size_line

epochs_option = click.option(
    "--epochs",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="Make at most N passes over the rows. By default 5, and more over a small file.",
)


@click.command(short_help="Train a model on tables or svmlight files.")
@files_argument
@output_option("MODEL", "Where to save the model.")
@column_options
@epochs_option
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="Seeds the order of the rows.")
@click.option("--stream/--no-stream", default=None, help="Train in bounded memory. By default, if the rows do not fit.")
@click.option("--scheduler", metavar="ADDRESS", help="Train on a Dask cluster, whose workers read the files.")
@json_option
@file_options
def train(
    files: tuple[str, ...],
    output: Path,
    epochs: int | None,
    seed: int,
    stream: bool | None,
    scheduler: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Train a model on CSV, TSV, Excel, Parquet or svmlight files. A FILE of - is standard input.

    Numbers, categories, dates, text and ids are told apart, and nothing needs tuning. The model learns from every
    row, and is scored on rows held out beforehand. If a long run is killed, the same command resumes it.

    \b
    Example:
      rosenblatt train penguins.csv --target species -o penguins.model
    """
    if scheduler is not None and (stream is not None or "-" in files):
        raise click.UsageError("With --scheduler the workers read the files: --stream and - do not apply.")
    check_output(output, files)
    reading, source = Reading(**options), None
    with Bar() as bar:
        job: dict[str, Any] = {"epochs": epochs, "seed": seed, "on_progress": bar.show}
        if scheduler is None:
            from rosenblatt.tables.jobs import train_source

            source, checkpoint = reading.open_and_tell(files), checkpoint_for(output)
            model = train_source(source, reading.table_options(), stream=stream, checkpoint=checkpoint, **job)
        else:
            from rosenblatt.distributed import train_files

            model = train_files(files, reading.read_options(), reading.table_options(), address=scheduler, **job)
    save_model(model, output)

    notes = tell_notes(source, model.notes)
    if as_json:
        say_json({**facts_of(model), "model": str(output), "notes": notes})
    else:
        say(*role_lines(model), size_line(model), *score_lines(model), f"Saved {output}.")
