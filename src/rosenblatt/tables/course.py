"""How a table's learner is trained: its settings, its passes, and the rows held out to judge it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.learning.layout import BIAS_LAG, EARLIER_VISITS, LOSS, Rows, SparseRows
from rosenblatt.tables.calibration import Calibration
from rosenblatt.training.examples import make_examples
from rosenblatt.training.learner import Learner, count_units
from rosenblatt.training.model import LinearModel, classes_of, work_per_row
from rosenblatt.training.rows import mean_squared_norm
from rosenblatt.training.settings import Settings

# Called often with a stage, "reading" or "learning", the work done in it, and its total if that is known.
Progress = Callable[[str, float, float | None], None]

FEWEST_JUDGED = 20  # A score on fewer rows says nothing.
_MARGIN = 3.0  # Times what one update adds to its own row's score.
_FOLDS = 5
_MOST_HELD_OUT = 10_000
_SMALL_WORK = 200_000_000  # Dense multiplications that take a few hundredths of a second.


class HeldOut(NamedTuple):
    """Accuracy on rows that were not learned from, beside that of always answering the commonest class."""

    accuracy: float
    baseline: float
    n_rows: int
    n_folds: int
    """1 for a single split. With more, every row was held out once."""


def margin_for(rows: Rows) -> float:
    n_rows = rows.shape[0]
    return _MARGIN * max(mean_squared_norm(rows, np.arange(0, n_rows, -(-n_rows // 256))), 1.0)


def _work_per_pass(rows: Rows, n_classes: int) -> int:
    return rows.shape[0] * work_per_row(rows, count_units(n_classes)) * (4 if is_sparse(rows) else 1)


def default_epochs(rows: Rows, n_classes: int) -> int:
    """Five passes over large data, and more where rows are few and passes cheap."""
    return max(min(300_000 // rows.shape[0], _SMALL_WORK // _work_per_pass(rows, n_classes), 2000), 5)


def new_learner(n_classes: int, n_features: int, margin: float, seed: int, sparse: bool) -> Learner:
    settings = Settings(average=True, margin=margin, multiclass="joint", tol=None, seed=seed)
    return Learner.blank(settings, n_classes, n_features, sparse)


def set_weights(learner: Learner, last: LinearModel, mean: LinearModel) -> Learner:
    """Make the learner predict with `mean` and go on from `last`."""
    state = learner.state.settle().start_from(last)
    state.planes()["lag"][:], state.units[BIAS_LAG] = -mean.coef, -mean.intercept
    state.units[EARLIER_VISITS] = 1
    return learner


def deal(labels: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """A fold for each row, at random but with each class spread evenly."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    folds = np.empty(len(labels), np.int32)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % n_folds
    return folds


@dataclass
class Course:
    """Passes over rows in memory, from the weights of `start`. No learner visits a row more than `epochs` times."""

    start: Learner
    rows: Rows
    labels: np.ndarray
    epochs: int
    on_progress: Progress | None = None

    def __post_init__(self) -> None:
        self.labels = self.labels.astype(np.uint16)
        self._everything = np.arange(len(self.labels), dtype=np.uint32)
        self._visited, self._planned = 0, self.epochs * len(self.labels)
        self._work = self.epochs * _work_per_pass(self.rows, self.start.n_classes)

    def learn(self) -> Learner:
        """Learn from every row."""
        learner = self._run(self.start.copy(), self._everything, self.epochs)
        if self._work <= _SMALL_WORK:
            # The mean can lag behind weights that have already separated a small table.
            last = learner.state.model(mean=False)
            if not self._mistakes(last) and self._mistakes(learner.model()):
                return set_weights(learner, last, last)
        return learner

    def learn_and_judge(self) -> tuple[Learner, HeldOut | None, Calibration]:
        """Learn from every row. Also return the held-out score, if the rows allow one, and the calibration."""
        n_rows, seed = len(self.labels), self.start.settings.seed
        if self._work <= _SMALL_WORK and n_rows <= _FOLDS * _MOST_HELD_OUT:
            n_folds = min(_FOLDS, n_rows)
            folds = deal(self.labels, n_folds, seed)
            self._planned *= n_folds
            scores = np.empty((n_rows, self.start.state.n_units))
            for fold in range(n_folds):
                held = np.flatnonzero(folds == fold)
                trial = self._run(self.start.copy(), np.flatnonzero(folds != fold), self.epochs)
                scores[held] = trial.model().scores(self.rows, chosen=held)
            return self.learn(), *judge(scores, self.labels, n_folds)

        size = max(min(n_rows // 10, _MOST_HELD_OUT, 10_000_000 // self.start.n_classes), 1)
        held = np.sort(np.random.default_rng(seed).choice(n_rows, size, replace=False))
        early = max(self.epochs // 2, 1) if self.epochs < 5 else self.epochs * 3 // 5
        self._planned -= (early - (self.epochs == 1)) * size
        learner = self._run(self.start.copy(), np.delete(self._everything, held), early)
        verdict = judge(learner.model().scores(self.rows, chosen=held), self.labels[held], 1)
        if self.epochs == 1:
            return self._run(learner, held, 1), *verdict
        return self._run(learner, self._everything, self.epochs - early), *verdict

    def _mistakes(self, model: LinearModel) -> int:
        return int(np.count_nonzero(model.predict(self.rows) != self.labels))

    def _run(self, learner: Learner, visit: np.ndarray, epochs: int) -> Learner:
        if len(visit):
            examples = make_examples(self.rows, self.labels, max(learner.n_classes, 2), visit=visit)
            for done in learner.run(examples, np.zeros((epochs, LOSS + 1, learner.state.n_units))):
                if self.on_progress:
                    self.on_progress("learning", self._visited + done * len(visit), self._planned)
        self._visited += epochs * len(visit)
        return learner


def judge(scores: np.ndarray, labels: np.ndarray, n_folds: int) -> tuple[HeldOut | None, Calibration]:
    """The held-out score and the calibration, from the (rows, units) scores of rows not learned from."""
    predicted = classes_of(scores)
    accuracy, baseline = np.mean(predicted == labels), np.bincount(labels).max() / len(labels)
    held_out = HeldOut(float(accuracy), float(baseline), len(labels), n_folds)
    return held_out if len(labels) >= FEWEST_JUDGED else None, Calibration.fit(scores, labels)


def is_sparse(rows: Rows) -> bool:
    return isinstance(rows, SparseRows)
