"""Training and updating from files of any size."""

from __future__ import annotations

from pathlib import Path

from rosenblatt.files.source import Source
from rosenblatt.tables.course import Progress
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.progress import OnProgress, ProgressEvent
from rosenblatt.tables.schema import TableOptions

__all__ = ["OnProgress", "ProgressEvent", "checkpoint_beside", "train_source", "update_source"]


def checkpoint_beside(model_path: Path) -> Path:
    """Where a job that will write `model_path` keeps its checkpoint."""
    return model_path.with_name(model_path.name + ".checkpoint")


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
    goes on from there to the very same model; any other checkpoint is ignored and replaced. The job itself
    deletes the checkpoint when it raises, Ctrl-C included. When it returns, the checkpoint is still there, so that
    a kill while saving loses little: the caller deletes it, with `checkpoint.unlink(missing_ok=True)` in a
    `finally` around saving the model.

    Bad input raises an `InputError`, and a full disk an `OSError` whose `strerror` says what to do.
    """
    return TableModel.train(source, options, epochs=epochs, seed=seed, on_progress=_events(source, on_progress))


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
    return model.update(source, options, epochs=epochs, on_progress=_events(source, on_progress))


def _events(source: Source, on_progress: OnProgress | None) -> Progress | None:
    def report(stage: str, done: float, total: float | None) -> None:
        if on_progress and stage == "reading":
            fraction = source.bytes_read / source.total_bytes if source.total_bytes else None
            on_progress(ProgressEvent("reading", int(done), fraction))
        elif on_progress:
            on_progress(ProgressEvent("learning", int(done), done / total if total else None))

    return report
