"""Labelled, weighted rows, checked so that the compiled loops can trust them."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled.learning.layout import OTHERS, OWN, Rows
from rosenblatt.training.model import checked_order
from rosenblatt.training.rows import check_values
from rosenblatt.training.settings import LARGEST_STEP

EQUAL_STEPS = np.empty((0, 2))


class Examples(NamedTuple):
    """Rows with their class numbers and step weights. Only the rows in `order` are visited."""

    rows: Rows
    labels: np.ndarray
    steps: np.ndarray
    order: np.ndarray


def make_examples(
    rows: Rows,
    labels: np.ndarray,
    n_classes: int,
    sample_weight: np.ndarray | None = None,
    own_weight: np.ndarray | None = None,
    visit: np.ndarray | None = None,
) -> Examples:
    """`own_weight` is the weight of each row's class. Rows of zero weight, or not in `visit`, are left out."""
    n_rows = rows.shape[0]
    check_lengths(n_rows, len(labels))
    if n_rows and not 0 <= labels.min() <= labels.max() < n_classes:
        raise IndexError(f"A class number is outside the {n_classes} classes.")
    order = np.arange(n_rows, dtype=np.uint32) if visit is None else checked_order(visit, rows)
    steps = EQUAL_STEPS
    if sample_weight is not None or own_weight is not None:
        steps = np.empty((n_rows, 2))
        steps[:] = 1.0 if sample_weight is None else sample_weight[:, None]
        if own_weight is not None:
            # As in scikit-learn: with more than two classes, a class's weight counts only in its own unit.
            steps[:, OWN] *= own_weight
            if n_classes <= 2:
                steps[:, OTHERS] = steps[:, OWN]
    if sample_weight is not None and not sample_weight.all():
        check_values(rows)  # No score will reveal a NaN in a row that is left out.
        order = order[sample_weight[order] > 0]
    return Examples(rows, np.require(labels, np.uint16, ["C", "W", "A"]), steps, order)


def check_lengths(n_rows: int, n_labels: int) -> None:
    if n_rows != n_labels:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: X has {n_rows} rows, "
            f"and y has {n_labels} labels."
        )


def as_sample_weight(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, expected ({n_rows},): one weight a row.")
    usable = (weights >= 0) & (weights <= LARGEST_STEP)
    if not usable.all():
        row = int(np.argmin(usable))
        raise ValueError(
            f"sample_weight is {weights[row]:g} at row {row}. A weight must not be negative, NaN "
            f"or above {LARGEST_STEP:g}."
        )
    return weights
