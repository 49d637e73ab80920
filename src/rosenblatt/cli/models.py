"""Opening a model file of any kind, and the files to apply it to."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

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


def holds_table_model(path: Path) -> bool:
    from rosenblatt.files.model_file import read_kind
    from rosenblatt.tables.saving import KIND

    return read_kind(path) == KIND


def open_with_model(
    path: Path, files: Sequence[str], reading: Reading, first_index: int | None
) -> tuple[Predictor, Source]:
    from rosenblatt.tables.saving import load_table_model

    if holds_table_model(path):
        model = load_table_model(path)
        return model, reading.open(files, model.schema.names)

    from rosenblatt import load
    from rosenblatt.estimators.on_files import EstimatorOnFiles

    estimator = load(path)
    source = reading.open(files, getattr(estimator, "feature_names_in_", ()))
    return EstimatorOnFiles(estimator, source, first_index), source
