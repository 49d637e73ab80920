"""A course's place, saved now and then, so that the same job can go on from there after a kill."""

from __future__ import annotations

import hashlib
import math
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rosenblatt import __version__
from rosenblatt.files.atomic import remove_leftovers
from rosenblatt.files.batches import InputError
from rosenblatt.files.model_file import read_model, write_model
from rosenblatt.files.parts import Parts
from rosenblatt.files.stored_learner import restore_learner, store_learner
from rosenblatt.tables.notes import Note
from rosenblatt.training.learner import Learner

if TYPE_CHECKING:
    from rosenblatt.tables.model import TableModel

_KIND = "checkpoint"
_INTERVAL_VARIABLE, _INTERVAL = "ROSENBLATT_CHECKPOINT_SECONDS", "15"


class Checkpoint:
    """`origin` is the model that the job updates. As a context manager, it cleans up after a job that raises."""

    def __init__(self, path: Path, origin: TableModel | None = None) -> None:
        self.path, self._origin = path, origin
        self.notes: list[Note] = []
        self._interval = _interval()
        self._is_ours = False
        self._fingerprint = ""
        self._describe: Callable[[], Iterable[Any]] = list

    def __enter__(self) -> Checkpoint:
        remove_leftovers(self.path)
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        self._describe = list  # Let go of the job's rows.
        # A mistyped command must not cost the checkpoint of the right one.
        if error_type and self._is_ours:
            self.path.unlink(missing_ok=True)

    def begin(self, describe: Callable[[], Iterable[Any]]) -> tuple[Learner, dict[str, Any]] | None:
        """Start the clock, and return what was saved by a job whose description had the same values and arrays."""
        self._describe, self._due = describe, time.monotonic() + self._interval
        if not self.path.exists():
            return None
        with suppress(ValueError):
            kind, facts, arrays = read_model(self.path)
            if kind == _KIND and facts["job"] == self._job():
                learner = restore_learner(Parts(facts["learner"], arrays), facts["n_classes"])
                self._is_ours = True
                self.notes.append(Note("resumed", f"Resumed from the checkpoint {self.path}."))
                return learner, facts["place"]
        self.notes.append(Note("other checkpoint", f"Did not use {self.path}: it is damaged, or from another job."))
        return None

    def save_if_due(self, learner: Learner, place: dict[str, Any]) -> None:
        if (started := time.monotonic()) < self._due:
            return
        stored, arrays = store_learner(learner)
        facts = {"job": self._job(), "n_classes": learner.n_classes, "learner": stored, "place": place}
        write_model(self.path, _KIND, facts, arrays)
        self._is_ours, now = True, time.monotonic()
        self._due = now + self._interval * (1 + now - started)  # A large model is saved less often.

    def _job(self) -> str:
        if not self._fingerprint:
            facts, arrays = self._origin.to_state() if self._origin else ({}, {})
            digest = hashlib.sha256()
            for item in (__version__, facts, *arrays.values(), *self._describe()):
                digest.update(item.ravel().data if isinstance(item, np.ndarray) else repr(item).encode())
            self._fingerprint = digest.hexdigest()
        return self._fingerprint


def _interval() -> float:
    text, seconds = os.environ.get(_INTERVAL_VARIABLE) or _INTERVAL, math.nan
    with suppress(ValueError):
        seconds = float(text)
    if not seconds >= 0:
        raise InputError(f"{_INTERVAL_VARIABLE} must be a number of seconds from 0 up, not {text!r}")
    return seconds
