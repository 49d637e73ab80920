"""Teaching a trained model more rows, which may bring new classes, categories and words."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rosenblatt.compiled.learning.layout import BIAS, BIAS_LAG, EARLIER_VISITS, VISITS
from rosenblatt.tables.blocks import Block, Blocks
from rosenblatt.tables.calibration import Calibration
from rosenblatt.tables.course import (
    FEWEST_JUDGED,
    Course,
    default_epochs,
    is_sparse,
    margin_for,
    new_learner,
)
from rosenblatt.tables.encoder import Encoder
from rosenblatt.tables.labels import Classes
from rosenblatt.tables.progress import OnProgress
from rosenblatt.tables.rehearsal import Sketch
from rosenblatt.tables.streaming.checkpoint import Checkpoint
from rosenblatt.training.learner import count_units
from rosenblatt.training.model import LinearModel
from rosenblatt.training.rows import stored_values
from rosenblatt.training.state import State

if TYPE_CHECKING:
    from rosenblatt.tables.model import TableModel

_MOST_EPOCHS = 10
_STRETCH_WEIGHTS = 500_000
_MOST_MADE_UP_VALUES = 2_000_000


def updated(
    model: TableModel,
    encoder: Encoder,
    classes: Classes,
    blocks: Blocks,
    counts: np.ndarray,
    epochs: int | None,
    on_progress: OnProgress | None,
    checkpoint: Checkpoint | None,
) -> TableModel:
    """The model after passes over `blocks`, which `encoder`, the successor of its own, has made.

    `counts` is their number of rows of each class.
    """
    n_classes, has_new_class = len(classes), len(classes) > len(model.classes)
    seed = model.learner.settings.seed + encoder.n_rows
    share = blocks.n_rows / encoder.n_rows
    change = model.encoder.scaler.change_to(encoder.scaler)
    carried = partial(_carried_over, model, n_classes, *change)
    mean = carried(range(encoder.n_features), mean=True)
    before = np.pad(model.class_counts, (0, n_classes - len(model.classes)))
    sketch = model.sketch.rescaled(*change).merged(Sketch.of_blocks(blocks, counts, seed))
    rows, labels = blocks.first
    margin = (1 - share) * float(model.learner.settings.margin) + share * margin_for(rows)

    row_size = stored_values(rows).size / len(labels)
    wanted = -(-_rows_to_make_up(before, counts, row_size, has_new_class) // len(blocks))
    if wanted.any():
        # Making up rows is slow, so many blocks share a few sets of them.
        n_sets = min(int(_MOST_MADE_UP_VALUES / ((row_size + 1) * wanted.sum())) + 1, len(blocks))
        extras = [sketch.made_up(wanted, encoder.n_features, seed + i) for i in range(n_sets)]
        for made_up in extras:
            _relabel(made_up, mean, len(model.classes), n_classes)
        blocks = blocks.each_with(extras)
        rows, labels = blocks.first
    held_out, calibration = model.held_out, model.calibration
    if len(labels) >= FEWEST_JUDGED and n_classes > 1 and not (has_new_class or wanted.any()):
        calibration = calibration.moved_to(Calibration.fit(mean.scores(rows), labels), share)
    del mean  # From here on the old weights are copied a stretch at a time, beside two whole learners.

    start = new_learner(n_classes, encoder.n_features, margin, seed, is_sparse(rows))
    for features in _stretches(start.state):
        first = carried(features, mean=has_new_class)
        start.state.planes()["weights"][:, features.start : features.stop] = first.coef
        if features.start == 0:
            start.state.units[BIAS] = first.intercept
    usual_epochs = default_epochs(rows, n_classes, blocks.n_rows)
    if has_new_class:
        # The old mean knows nothing of the new class, so the averaging starts again.
        course = Course(start, blocks, epochs or usual_epochs, on_progress, checkpoint)
        learner, _, calibration = course.learn_and_judge()
        held_out = None
    else:
        epochs = epochs or min(usual_epochs, model.epochs, _MOST_EPOCHS)
        learner = Course(start, blocks, epochs, on_progress, checkpoint).learn()
        _blend_mean(learner.state, partial(carried, mean=True), share)
    return replace(
        model,
        encoder=encoder,
        classes=classes,
        class_counts=before + counts,
        learner=learner,
        calibration=calibration,
        held_out=held_out,
        sketch=sketch,
    )


def _stretches(state: State) -> list[range]:
    step = max(_STRETCH_WEIGHTS // state.n_units, 1)
    return [range(first, min(first + step, state.n_features)) for first in range(0, state.n_features, step)]


def _blend_mean(state: State, old_mean: Callable[[range], LinearModel], share: float) -> None:
    """Leave the state's mean only `share` of the way from the old one, so that every row has an equal say."""
    visits = state.units[EARLIER_VISITS] + state.clock[VISITS]
    for features in _stretches(state):
        columns = slice(features.start, features.stop)
        old, recent = old_mean(features), state.copy(columns=columns).model(mean=True)
        # Earlier rows have no say on features that they lacked.
        pull = np.outer(visits, (1 - share) * old.coef.any(axis=0))
        state.planes()["lag"][:, columns] += pull * (recent.coef - old.coef)
        if features.start == 0:
            state.units[BIAS_LAG] += (1 - share) * visits * (recent.intercept - old.intercept)


def _relabel(made_up: Block, old_model: LinearModel, n_old_classes: int, n_classes: int) -> None:
    """Made-up rows are blurred. The old model labels them, so that they teach its borders and not the blur."""
    old = np.flatnonzero(made_up.labels < n_old_classes)
    scores = old_model.scores(made_up.rows, chosen=old)
    if n_classes > 2:
        made_up.labels[old] = scores[:, :n_old_classes].argmax(axis=1)
    elif n_classes == n_old_classes:
        made_up.labels[old] = scores[:, 0] > 0


def _carried_over(
    model: TableModel, n_classes: int, slope: np.ndarray, shift: np.ndarray, features: range, mean: bool
) -> LinearModel:
    """Some of the last or the mean weights, giving their old scores on the new scale, with zeros for what is new."""
    state, columns = model.learner.state, slice(features.start, features.stop)
    coef = np.zeros((state.n_units, len(features)))
    if features.start < state.n_features:
        known = state if state.n_features - 1 in features and 0 in features else state.copy(columns=columns)
        coef[:, : known.n_features] = known.model(mean).coef
    slope = slope[columns]
    coef[:, : len(slope)] *= slope
    scaled = state.copy(columns=slice(max(len(shift), 1))).model(mean)
    intercept = scaled.intercept + scaled.coef[:, : len(shift)] @ shift
    if len(model.classes) < 3 <= n_classes:  # One unit w becomes -w / 2 and w / 2.
        coef, intercept = np.vstack([-coef, coef]) / 2, np.concatenate([-intercept, intercept]) / 2
    if more := count_units(n_classes) - len(coef):
        coef, intercept = np.pad(coef, ((0, more), (0, 0))), np.pad(intercept, (0, more))
    return LinearModel(coef, intercept)


def _rows_to_make_up(before: np.ndarray, counts: np.ndarray, row_size: float, has_new_class: bool) -> np.ndarray:
    """How many rows of each class bring a lopsided update back to the mix of classes seen so far."""
    expected = before / before.sum() * counts.sum()
    if not has_new_class and not (counts < expected / 2 - 2 * np.sqrt(expected)).any():
        return np.zeros_like(counts)
    totals = before + counts
    wanted = totals * (counts / totals).max() - counts
    most = max(_MOST_MADE_UP_VALUES / (row_size + 1), 2 * counts.sum())
    return np.ceil(wanted * min(most / max(wanted.sum(), 1), 1) - 1e-9).astype(np.int64)
