"""Teaching a trained model more rows, which may bring new classes, categories and words."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rosenblatt.tables.blocks import Block, Blocks
from rosenblatt.tables.calibration import Calibration
from rosenblatt.tables.course import (
    FEWEST_JUDGED,
    Course,
    default_epochs,
    is_sparse,
    margin_for,
    new_learner,
    set_mean,
)
from rosenblatt.tables.encoder import Encoder
from rosenblatt.tables.labels import Classes
from rosenblatt.tables.progress import OnProgress
from rosenblatt.tables.rehearsal import Sketch
from rosenblatt.tables.streaming.checkpoint import Checkpoint
from rosenblatt.training.model import LinearModel
from rosenblatt.training.rows import stored_values

if TYPE_CHECKING:
    from rosenblatt.tables.model import TableModel

_MOST_EPOCHS = 10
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
    last, mean = _carried_over(model, n_classes, encoder.n_features, *change)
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
    start = new_learner(n_classes, encoder.n_features, margin, seed, is_sparse(rows))
    start.state.start_from(mean if has_new_class else last)
    del last
    held_out, calibration = model.held_out, model.calibration
    usual_epochs = default_epochs(rows, n_classes, blocks.n_rows)
    if has_new_class:
        # The old mean knows nothing of the new class, so the averaging starts again.
        course = Course(start, blocks, epochs or usual_epochs, on_progress, checkpoint)
        learner, _, calibration = course.learn_and_judge()
        held_out = None
    else:
        if len(labels) >= FEWEST_JUDGED and n_classes > 1 and not wanted.any():
            calibration = calibration.moved_to(Calibration.fit(mean.scores(rows), labels), share)
        epochs = epochs or min(usual_epochs, model.epochs, _MOST_EPOCHS)
        learner = Course(start, blocks, epochs, on_progress, checkpoint).learn()
        # Every row has an equal say in the mean, but earlier rows have none on features that they lacked.
        shares = np.where(mean.coef.any(axis=0), share, 1.0)
        mean = _moved(mean, learner.model(), shares, share)
        set_mean(learner, mean)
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


def _moved(old: LinearModel, recent: LinearModel, shares: np.ndarray, share: float) -> LinearModel:
    """Weights that are a share of the way from `old` to `recent`, made in the memory of `recent`."""
    for before, after, part in zip(old, recent, (shares, share), strict=True):
        after -= before
        after *= part
        after += before
    return recent


def _relabel(made_up: Block, old_model: LinearModel, n_old_classes: int, n_classes: int) -> None:
    """Made-up rows are blurred. The old model labels them, so that they teach its borders and not the blur."""
    old = np.flatnonzero(made_up.labels < n_old_classes)
    scores = old_model.scores(made_up.rows, chosen=old)
    if n_classes > 2:
        made_up.labels[old] = scores[:, :n_old_classes].argmax(axis=1)
    elif n_classes == n_old_classes:
        made_up.labels[old] = scores[:, 0] > 0


def _carried_over(
    model: TableModel, n_classes: int, n_features: int, slope: np.ndarray, shift: np.ndarray
) -> tuple[LinearModel, LinearModel]:
    """The last and the mean weights, giving their old scores on the new scale, with zeros for what is new."""
    learner = model.learner.copy() if len(model.classes) < 3 else model.learner
    while learner.n_classes < min(n_classes, 3):
        learner.add_class(learner.n_classes)
    halved = 0.5 if len(model.classes) < 3 <= n_classes else 1.0  # One unit w became -w and w.

    def carry(weights: LinearModel) -> LinearModel:
        more_units = n_classes - learner.n_classes
        coef = np.pad(weights.coef, ((0, more_units), (0, n_features - weights.coef.shape[1])))
        coef *= halved
        intercept = halved * np.pad(weights.intercept, (0, more_units)) + coef[:, : len(shift)] @ shift
        coef[:, : len(slope)] *= slope
        return LinearModel(coef, intercept)

    return carry(learner.state.model(mean=False)), carry(learner.model())


def _rows_to_make_up(before: np.ndarray, counts: np.ndarray, row_size: float, has_new_class: bool) -> np.ndarray:
    """How many rows of each class bring a lopsided update back to the mix of classes seen so far."""
    expected = before / before.sum() * counts.sum()
    if not has_new_class and not (counts < expected / 2 - 2 * np.sqrt(expected)).any():
        return np.zeros_like(counts)
    totals = before + counts
    wanted = totals * (counts / totals).max() - counts
    most = max(_MOST_MADE_UP_VALUES / (row_size + 1), 2 * counts.sum())
    return np.ceil(wanted * min(most / max(wanted.sum(), 1), 1) - 1e-9).astype(np.int64)
