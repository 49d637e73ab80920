"""Teaching a trained model more rows, which may bring new classes, categories and words."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rosenblatt.compiled.learning.layout import Rows
from rosenblatt.tables.calibration import Calibration
from rosenblatt.tables.course import (
    FEWEST_JUDGED,
    Course,
    Progress,
    default_epochs,
    is_sparse,
    margin_for,
    new_learner,
    set_weights,
)
from rosenblatt.tables.encoder import Encoder
from rosenblatt.tables.labels import Classes
from rosenblatt.tables.rehearsal import Sketch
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
    rows: Rows,
    labels: np.ndarray,
    epochs: int | None,
    on_progress: Progress | None,
) -> TableModel:
    """The model after passes over `rows`, which `encoder`, the successor of its own, has made."""
    n_classes, has_new_class = len(classes), len(classes) > len(model.classes)
    seed = model.learner.settings.seed + encoder.n_rows
    share = len(labels) / encoder.n_rows
    change = model.encoder.scaler.change_to(encoder.scaler)
    last, mean = _carried_over(model, n_classes, encoder.n_features, *change)
    before = np.pad(model.class_counts, (0, n_classes - len(model.classes)))
    counts = np.bincount(labels, minlength=n_classes)
    sketch = model.sketch.rescaled(*change).merged(Sketch.of(rows, labels, n_classes, seed))
    margin = (1 - share) * float(model.learner.settings.margin) + share * margin_for(rows)

    wanted = _rows_to_make_up(before, counts, stored_values(rows).size / len(labels), has_new_class)
    if wanted.any():
        n_real = len(labels)
        rows, labels = sketch.added_to(rows, labels, wanted, seed)
        # Made-up rows are blurred. The old model labels them, so that they teach its borders and not the blur.
        old = n_real + np.flatnonzero(before[labels[n_real:]])
        scores = mean.scores(rows, chosen=old)
        if n_classes > 2:
            labels[old] = scores[:, : len(model.classes)].argmax(axis=1)
        elif not has_new_class:
            labels[old] = scores[:, 0] > 0
    start = new_learner(n_classes, encoder.n_features, margin, seed, is_sparse(rows))
    start.state.start_from(mean if has_new_class else last)
    held_out, calibration = model.held_out, model.calibration
    if has_new_class:
        # The old mean knows nothing of the new class, so the averaging starts again.
        epochs = epochs or default_epochs(rows, n_classes)
        learner, _, calibration = Course(start, rows, labels, epochs, on_progress).learn_and_judge()
        held_out = None
    else:
        if len(labels) >= FEWEST_JUDGED and n_classes > 1 and not wanted.any():
            calibration = calibration.moved_to(Calibration.fit(mean.scores(rows), labels), share)
        epochs = epochs or min(default_epochs(rows, n_classes), model.epochs, _MOST_EPOCHS)
        learner = Course(start, rows, labels, epochs, on_progress).learn()
        # Every row has an equal say in the mean, but earlier rows have none on features that they lacked.
        recent = learner.model()
        shares = np.where(mean.coef.any(axis=0), share, 1.0)
        mean = LinearModel(
            mean.coef + shares * (recent.coef - mean.coef),
            mean.intercept + share * (recent.intercept - mean.intercept),
        )
        set_weights(learner, learner.state.model(mean=False), mean)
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


def _carried_over(
    model: TableModel, n_classes: int, n_features: int, slope: np.ndarray, shift: np.ndarray
) -> tuple[LinearModel, LinearModel]:
    """The last and the mean weights, giving their old scores on the new scale, with zeros for what is new."""
    learner = model.learner.copy()
    while learner.n_classes < min(n_classes, 3):
        learner.add_class(learner.n_classes)
    halved = 0.5 if len(model.classes) < 3 <= n_classes else 1.0  # One unit w became -w and w.

    def carry(weights: LinearModel) -> LinearModel:
        more_units = n_classes - learner.n_classes
        coef = halved * np.pad(weights.coef, ((0, more_units), (0, n_features - weights.coef.shape[1])))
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
