"""Output files: refused before the work if they cannot be written, and replaced only by a whole result."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rosenblatt.files.atomic import remove_leftovers, replacing

if TYPE_CHECKING:
    from rosenblatt.tables.model import TableModel
    from rosenblatt.tables.saving import EstimatorPart

_DATA_SUFFIXES = {".csv", ".tsv", ".xlsx", ".parquet", ".svm", ".svmlight", ".libsvm"}


def output_option(metavar: str, help: str, required: bool = True) -> Callable[[Any], Any]:
    path = click.Path(dir_okay=False, readable=False, path_type=Path)
    return click.option("-o", "--output", type=path, metavar=metavar, required=required, help=help)


class _Trial(Exception):
    """Abandons a file that was opened only to see that it can be."""


def _is_same(path: Path, name_or_descriptor: str | Path | int) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.stat(name_or_descriptor))  # noqa: PTH116
    return False


def check_output(path: Path, inputs: Iterable[str | Path], *, is_table: bool = False) -> None:
    if not is_table and (str(path) == "-" or (_is_same(path, 1) and not path.is_char_device())):
        raise click.UsageError("This command needs a file to write to, and cannot use standard output.")
    if path.exists() and not path.is_file():
        return  # Opening a pipe and closing it would end its reader's input.
    if path.exists():
        if any(_is_same(path, 0 if name == "-" else name) for name in inputs):
            raise ValueError(f"{path} is also an input, which writing to it would destroy.")
        # `-o *.csv` makes the first of the tables the output.
        if not is_table and path.suffix.lower() in _DATA_SUFFIXES and path.stat().st_size:
            raise ValueError(f"{path} looks like a data file, which writing to it would destroy.")
    with suppress(_Trial), replacing(path):
        raise _Trial
    remove_leftovers(path)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A failed write does not know its file's name."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


def write_output(path: Path, chunks: Iterable[bytes]) -> None:
    with naming(path), replacing(path) as file:
        file.writelines(chunks)


def checkpoint_for(path: Path) -> Path | None:
    """A device, such as /dev/null, has no place for one beside it."""
    return path.with_name(f"{path.name}.checkpoint") if path.is_file() or not path.exists() else None


def save_model(model: TableModel, path: Path, estimator: EstimatorPart | None = None) -> None:
    """Save the result of a job, whose checkpoint then has no more use."""
    from rosenblatt.tables.saving import save_table_model

    try:
        with naming(path):
            save_table_model(model, path, estimator)
    finally:
        if checkpoint := checkpoint_for(path):
            checkpoint.unlink(missing_ok=True)
