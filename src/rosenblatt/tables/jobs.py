"""Training and updating from files of any size."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from rosenblatt.files.source import Source
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.progress import OnProgress, ProgressEvent
from rosenblatt.tables.schema import TableOptions
from rosenblatt.tables.streaming.checkpoint import Checkpoint

__all__ = ["OnProgress", "train_source", "update_source"]


def train_source(
    source: Source,
    options: TableOptions,
    *,
    epochs: int | None = None,
    seed: int = 0,
    stream: bool | None = None,
    checkpoint: Path | None = None,
    on_progress: OnProgress | None = None,
) -> TableModel:
    """Train on all rows of `source`. The model's `notes` say whether the job streamed or resumed.

    With `stream=True` memory stays bounded, with False all rows are held in memory, and with None they are held
    as long as they fit. `on_progress` is called often, on the calling thread.

    A long job writes `checkpoint` now and then. Called again after a kill, with the same rows and options, it
    goes on from there to the very same model; any other checkpoint is ignored and replaced. A job that raises,
    Ctrl-C included, deletes the checkpoint if it wrote it or resumed from it. When it returns, the checkpoint is
    still there, so that a kill while saving loses little: the caller deletes it, with
    `checkpoint.unlink(missing_ok=True)` in a `finally` around saving the model.

    Bad input raises an `InputError`, and a full disk an `OSError` whose `strerror` says what to do.
    """
    job = partial(TableModel.train, source, options, epochs=epochs, seed=seed, stream=stream)
    return _run(job, source, Checkpoint(checkpoint) if checkpoint else None, on_progress)


def update_source(
    model: TableModel,
    source: Source,
    options: TableOptions,
    *,
    epochs: int | None = None,
    checkpoint: Path | None = None,
    on_progress: OnProgress | None = None,
) -> TableModel:
    """A model that has also learned from `source`, in bounded memory. The rest is as for `train_source`."""
    job = partial(model.update, source, options, epochs=epochs, stream=True)
    return _run(job, source, Checkpoint(checkpoint, origin=model) if checkpoint else None, on_progress)


def _run(
    job: Callable[..., TableModel], source: Source, checkpoint: Checkpoint | None, on_progress: OnProgress | None
) -> TableModel:
    def report(event: ProgressEvent) -> None:
        if event.stage == "reading" and source.total_bytes:
            event = event._replace(fraction=min(source.bytes_read / source.total_bytes, 1))
        if on_progress:
            on_progress(event)

    if checkpoint is None:
        return job(on_progress=report)
    with checkpoint:
        model = job(on_progress=report, checkpoint=checkpoint)
    return replace(model, notes=checkpoint.notes + model.notes)
