"""The rows that early stopping holds out, and a model's accuracy on them."""

import numpy as np

from rosenblatt.compiled.learning.layout import CLASS
from rosenblatt.training.examples import Examples
from rosenblatt.training.learner import Learner
from rosenblatt.training.settings import Settings

# Held-out rows are scored this many at a time, so that memory does not follow rows times classes.
_ROWS_PER_PART = 4096


def hold_out(examples: Examples, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """Split the visited rows into training and validation rows, class by class, keeping their order."""
    order = examples.order
    held = draw_held(examples.labels[order], settings.validation_fraction, settings.seed)
    require_held(int(held.sum()))
    return order[~held], order[held]


def draw_held(labels: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """Whether each row is held out."""
    random = np.random.default_rng(seed % 2**64)
    by_class, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
    held = np.zeros(len(labels), bool)
    for end, count in zip(np.cumsum(counts).tolist(), counts.tolist(), strict=True):
        if count > 1:  # Every class keeps a row to learn from.
            size = min(max(round(count * fraction), 1), count - 1)
            held[by_class[end - count + random.choice(count, size, replace=False, shuffle=False)]] = True
    return held


def require_held(n_held: int) -> None:
    if not n_held:
        raise ValueError("early_stopping has no rows to validate on: no class has two rows of nonzero weight.")


def unit_accuracy(
    learner: Learner, examples: Examples, held: np.ndarray, sample_weight: np.ndarray | None
) -> np.ndarray:
    """Each unit's accuracy on its own yes-or-no question, or a joint model's one accuracy."""
    model = learner.model()
    right, total = np.zeros(1 if learner.joint else learner.state.n_units), 0.0
    for start in range(0, len(held), _ROWS_PER_PART):
        part = held[start : start + _ROWS_PER_PART]
        labels, weights = examples.labels[part], np.ones(len(part)) if sample_weight is None else sample_weight[part]
        if learner.joint:
            hits = (model.predict(examples.rows, chosen=part) == labels)[None]
        else:
            hits = (model.scores(examples.rows, chosen=part).T > 0) == (learner.state.units[CLASS, :, None] == labels)
        # Each unit's sum runs along its own row, so that it does not depend on which units share a thread.
        right += np.multiply(hits, weights, order="C").sum(axis=1)
        total += weights.sum()
    return right / total
