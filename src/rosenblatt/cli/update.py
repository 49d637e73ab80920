from pathlib import Path
from typing import Any

import click

from rosenblatt.cli.models import model_argument, open_for_schema
from rosenblatt.cli.outputs import check_output, checkpoint_for, output_option, save_model
from rosenblatt.cli.printing import json_option, say, say_json, tell_notes
from rosenblatt.cli.progress import Bar
from rosenblatt.cli.reading import Reading, file_options, files_argument, force_option
from rosenblatt.cli.summary import facts_of, size_line
from rosenblatt.cli.train import epochs_option
from rosenblatt.files.wording import counted


@click.command(short_help="Let a model go on learning from more rows.")
@model_argument
@files_argument
@output_option("NEW_MODEL", "Save here, and leave MODEL as it is.", required=False)
@click.option("--target", metavar="COLUMN", help="The column of labels, if the files lack the model's.")
@force_option
@epochs_option
@json_option
@file_options
def update(
    model_path: Path, files: tuple[str, ...], output: Path | None, epochs: int | None, as_json: bool, **options: Any
) -> None:
    """Let a model go on learning. The rows may bring new classes, categories and words.

    \b
    Example:
      rosenblatt update penguins.model this-year.csv
    """
    from rosenblatt.tables.jobs import update_source
    from rosenblatt.tables.saving import load_table

    old, estimator = load_table(model_path)
    output, reading = output or model_path, Reading(**options)
    check_output(output, files)
    source = open_for_schema(old.schema, files, reading)
    with Bar() as bar:
        model = update_source(
            old.with_verbatim_labels(False),
            source,
            reading.table_options(),
            epochs=epochs,
            checkpoint=checkpoint_for(output),
            on_progress=bar.show,
        ).with_verbatim_labels(old.schema.verbatim_labels)
    new_rows = int(model.encoder.n_rows - old.encoder.n_rows)
    del old  # Saving needs the room.
    save_model(model, output, estimator and estimator.beside(model))

    notes = tell_notes(source, model.notes)
    if as_json:
        say_json({**facts_of(model), "new_rows": new_rows, "model": str(output), "notes": notes})
    else:
        say(f"Added {counted(new_rows, 'row')}.", size_line(model), f"Saved {output}.")
