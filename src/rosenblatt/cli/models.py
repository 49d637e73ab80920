"""Opening a model file of any kind, and the files to apply it to."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import rosenblatt
from rosenblatt.cli.printing import note

if TYPE_CHECKING:
    from rosenblatt.cli.reading import Reading
    from rosenblatt.files.source import Source
    from rosenblatt.tables.schema import Schema
    from rosenblatt.tables.scoring import Predictor

model_argument = click.argument("model_path", metavar="MODEL", type=click.Path(readable=False, path_type=Path))

first_index_option = click.option(
    "--first-index",
    type=click.IntRange(0, 1),
    metavar="0|1",
    help="For a Perceptron or KernelPerceptron saved from Python: the svmlight index of its first feature.",
)


def load_model(path: Path) -> Any:
    """A `TableModel`, or else an estimator, which costs the import of scikit-learn."""
    from rosenblatt.files.model_file import read_kind
    from rosenblatt.tables.saving import KIND, load_table_model

    return load_table_model(path) if read_kind(path) == KIND else rosenblatt.load(path)


def open_with_model(
    path: Path, files: Sequence[str], reading: Reading, first_index: int | None
) -> tuple[Predictor, Source]:
    from rosenblatt.tables.model import TableModel

    model = load_model(path)
    if isinstance(model, TableModel):
        return model.with_verbatim_labels(False), open_for_schema(model.schema, files, reading)

    from rosenblatt.estimators.on_files import EstimatorOnFiles  # It loads scikit-learn.

    source = reading.open(files, getattr(model, "feature_names_in_", ()))
    predictor = EstimatorOnFiles(model, source, first_index)
    _tell_target(predictor.schema, source, reading, predictor.target)
    return predictor, source


def open_for_schema(schema: Schema, files: Sequence[str], reading: Reading) -> Source:
    source = reading.open(files, schema.names)
    _tell_target(schema, source, reading, schema.names.index(schema.target) + 1 if schema.target else None)
    return source


def _tell_target(schema: Schema, source: Source, reading: Reading, position: int | None) -> None:
    """A model without names cannot tell which of a file's columns is the spare one, but the user can."""
    names = source.column_names
    is_guess = source.has_header and not schema.has_header and reading.target is None
    if is_guess and position and len(names) == len(schema.columns):
        note(
            f"The model has no column names: took {names[position - 1]!r} as the target and the others in order. "
            "To choose another column, give --target."
        )
