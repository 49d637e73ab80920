"""Opening a model file of any kind, and the files to apply it to."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import rosenblatt

if TYPE_CHECKING:
    from rosenblatt.cli.reading import Reading
    from rosenblatt.files.source import Source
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
        return model, reading.open(files, model.schema.names)

    from rosenblatt.estimators.on_files import EstimatorOnFiles  # It loads scikit-learn.

    source = reading.open(files, getattr(model, "feature_names_in_", ()))
    return EstimatorOnFiles(model, source, first_index), source
