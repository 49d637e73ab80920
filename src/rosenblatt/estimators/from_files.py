"""Training a `TableClassifier` straight from files of any size."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rosenblatt.estimators.inputs import seed_from
from rosenblatt.estimators.table import TableClassifier
from rosenblatt.files.atomic import StrPath
from rosenblatt.files.options import ReadOptions
from rosenblatt.files.source import Source
from rosenblatt.tables.jobs import OnProgress, train_source
from rosenblatt.tables.notes import Note
from rosenblatt.tables.schema import TableOptions, find_column


def train_files(
    paths: StrPath | Iterable[StrPath],
    *,
    target: str | int | None = None,
    epochs: int | None = None,
    stream: bool | None = None,
    roles: Mapping[str | int, str] | None = None,
    decimal_comma: bool | None = None,
    day_first: bool | None = None,
    force_classes: bool = False,
    random_state: Any = 0,
    checkpoint: StrPath | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> TableClassifier:
    """Train on CSV, TSV, Excel, Parquet or svmlight files, as `rosenblatt train` does.

    Parameters
    ----------
    paths : path or list of paths
        "-" is standard input.
    target : str or int, optional
        The column of labels, by name or by position from 1. By default the one called label, target, class or
        y, else the last.
    epochs, roles, decimal_comma, day_first, random_state
        As for `TableClassifier`. A position in `roles` counts the target too.
    stream : bool, optional
        Whether to keep the rows on disk and train in bounded memory. By default, if they do not fit.
    force_classes : bool, default=False
        Accept a target that looks continuous or like an id.
    checkpoint : path, optional
        Where a long run saves its place, so that after a kill the same call goes on from there. The file is
        deleted when the call ends.
    on_progress : callable, optional
        Called often with an event that has `stage`, `rows`, `fraction` and `accuracy`.
    **read_options
        `format`, `delimiter`, `encoding`, `header`, `skip_rows`, `quoting` or `sheet`, in place of a guess.

    Returns
    -------
    TableClassifier
        Fitted. Its `notes_` also say which lines were not read as rows.
    """
    source = Source(paths, ReadOptions(target=None if target is None else str(target), **read_options))
    options = TableOptions(target, roles or {}, decimal_comma, day_first, force_classes)
    path, seed = None if checkpoint is None else Path(checkpoint), seed_from(random_state)
    model = train_source(
        source, options, epochs=epochs, seed=seed, stream=stream, checkpoint=path, on_progress=on_progress
    )
    if path:
        path.unlink(missing_ok=True)
    model = replace(model, notes=[Note("file", text) for text in source.notes] + model.notes)
    # The classifier counts positions without the target, so it is given names.
    named = roles and {source.column_names[find_column(c, source.column_names)]: role for c, role in roles.items()}
    return TableClassifier.from_model(model).set_params(
        roles=named, epochs=epochs, decimal_comma=decimal_comma, day_first=day_first, random_state=random_state
    )
