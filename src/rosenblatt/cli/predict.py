import sys
from pathlib import Path
from typing import Any

import click

from rosenblatt.cli.models import first_index_option, model_argument, open_with_model
from rosenblatt.cli.outputs import check_output, output_option, write_output
from rosenblatt.cli.printing import note, tell_notes
from rosenblatt.cli.progress import Bar
from rosenblatt.cli.reading import Reading, file_options, files_argument, moved_target_option
from rosenblatt.files.wording import excerpt

_OTHER_FORMATS = {".xlsx", ".xls", ".parquet", ".json", ".jsonl", ".gz", ".bz2", ".xz", ".zip"}


@click.command(short_help="Predict the label of each row.")
@model_argument
@files_argument
@output_option("OUT", "Write to this file, not to standard output. A .tsv gets tabs.", required=False)
@click.option("--proba", is_flag=True, help="Add each class's probability, calibrated on held-out rows.")
@click.option("--verbatim", is_flag=True, help="Put no apostrophe before cells that a spreadsheet would run.")
@moved_target_option
@first_index_option
@file_options
def predict(
    model_path: Path,
    files: tuple[str, ...],
    output: Path | None,
    proba: bool,
    verbatim: bool,
    first_index: int | None,
    **options: Any,
) -> None:
    """Write CSV with a row for each input row: its ids, if the model has any, and its `prediction`.

    Columns are matched by name, in any order. A FILE of - is standard input.

    \b
    Example:
      rosenblatt predict penguins.model new.csv --proba -o predictions.csv
    """
    if output == Path("-"):
        output = None
    suffix = output.suffix.lower() if output else ""
    if suffix in _OTHER_FORMATS:
        raise click.UsageError(f"Predictions are plain CSV, which would not open as {suffix}: name a .csv or .tsv.")
    if output:
        check_output(output, [model_path, *files], is_table=True)
    from rosenblatt.tables.predictions import PredictionWriter
    from rosenblatt.tables.scoring import score_source

    reading, on_terminal = Reading(**options), not output and sys.stdout.isatty()
    model, source = open_with_model(model_path, files, reading, first_index)
    parser = model.parser("predict", reading.table_options())
    writer = PredictionWriter(
        model,
        "\t" if suffix == ".tsv" else ",",
        probabilities=proba,
        guard_formulas=not verbatim,
        for_terminal=on_terminal,
    )
    with Bar(hidden=on_terminal) as bar:
        chunks = writer.chunks(bar.follow(score_source(model, parser, source), source))
        if output:
            write_output(output, chunks)
        else:
            for chunk in chunks:
                sys.stdout.buffer.write(chunk)
                sys.stdout.buffer.flush()
    tell_notes(source, parser.statistics.notes())
    if writer.guarded:
        note(
            f"Put an apostrophe before cells such as {excerpt(writer.guarded)}, which a spreadsheet would run as "
            "formulas. To keep them as they are, give --verbatim."
        )
