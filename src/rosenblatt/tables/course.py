"""How a table's learner is trained: its settings, its passes, and the rows held out to judge it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import tee
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled.learning.layout import BIAS_LAG, EARLIER_VISITS, LOSS, MISTAKES, Rows, SparseRows
from rosenblatt.tables.blocks import Block, Blocks, take_rows
from rosenblatt.tables.calibration import Calibration
from rosenblatt.tables.progress import OnProgress, ProgressEvent
from rosenblatt.tables.streaming.checkpoint import Checkpoint
from rosenblatt.training.examples import make_examples
from rosenblatt.training.learner import Learner, count_units
from rosenblatt.training.model import LinearModel, classes_of, work_per_row
from rosenblatt.training.rows import mean_squared_norm
from rosenblatt.training.settings import Settings

FEWEST_JUDGED = 20  # A score on fewer rows says nothing.
_MARGIN = 3.0  # Times what one update adds to its own row's score.
_FOLDS = 5
_MOST_HELD_OUT, _MOST_HELD_SCORES = 10_000, 10_000_000
_SMALL_WORK = 200_000_000  # Dense multiplications that take a few hundredths of a second.
_LESSON_WORK = 2_000_000_000
_MANY_WEIGHTS = 4_000_000


class HeldOut(NamedTuple):
    """Accuracy on rows that were not learned from, beside that of always answering the commonest class."""

    accuracy: float
    baseline: float
    n_rows: int
    n_folds: int
    """1 for a single split. With more, every row was held out once."""


def is_sparse(rows: Rows) -> bool:
    return isinstance(rows, SparseRows)


def margin_for(rows: Rows) -> float:
    n_rows = rows.shape[0]
    return _MARGIN * max(mean_squared_norm(rows, np.arange(0, n_rows, -(-n_rows // 256))), 1.0)


def _work_per_row(rows: Rows, n_classes: int) -> int:
    return work_per_row(rows, count_units(n_classes)) * (4 if is_sparse(rows) else 1)


def default_epochs(rows: Rows, n_classes: int, n_rows: int | None = None) -> int:
    """Five passes over large data, and more where rows are few and passes cheap. `rows` may be a sample of `n_rows`."""
    n_rows = n_rows or rows.shape[0]
    return max(min(300_000 // n_rows, _SMALL_WORK // (n_rows * _work_per_row(rows, n_classes)), 2000), 5)


def held_out_size(n_rows: int, n_classes: int) -> int:
    return max(min(n_rows // 10, _MOST_HELD_OUT, _MOST_HELD_SCORES // n_classes), 1)


def early_epochs(epochs: int) -> int:
    """The passes made before the held-out rows are scored and mixed in."""
    return max(epochs * 3 // 5, 1)


def new_learner(n_classes: int, n_features: int, margin: float, seed: int, sparse: bool) -> Learner:
    settings = Settings(average=True, margin=margin, multiclass="joint", tol=None, seed=seed)
    return Learner.blank(settings, n_classes, n_features, sparse)


def _set_mean(learner: Learner, mean: LinearModel) -> Learner:
    """Make the learner predict with `mean`. It still goes on from its last weights."""
    state = learner.state.settle()
    np.negative(mean.coef, out=state.planes()["lag"])
    state.units[BIAS_LAG], state.units[EARLIER_VISITS] = -mean.intercept, 1
    return learner


def _deal_folds(labels: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """A fold for each row, at random but with each class spread evenly."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    folds = np.empty(len(labels), np.int32)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % n_folds
    return folds


Verdict = tuple[HeldOut | None, Calibration]


class _Lesson(NamedTuple):
    """Passes over one block. A checkpoint falls between two lessons."""

    block: int
    epochs: int
    opens_pass: bool


@dataclass
class Course:
    """Passes over blocks of rows by `start`, which is used up. No learner visits a row more than `epochs` times."""

    start: Learner
    blocks: Blocks
    epochs: int
    on_progress: OnProgress | None = None
    checkpoint: Checkpoint | None = None

    def __post_init__(self) -> None:
        self._rows, self._labels = self.blocks.first
        self._everything = np.arange(len(self._labels), dtype=np.uint32)
        self._seed = self.start.settings.seed
        self._pass_work = self.blocks.n_rows * _work_per_row(self._rows, self.start.n_classes)
        self._is_small = len(self.blocks) == 1 and self.epochs * self._pass_work <= _SMALL_WORK
        self._visited, self._planned = 0, self.epochs * self.blocks.n_rows
        self._pass_visits = self._pass_mistakes = 0.0
        self._resumed_at = self._lessons_listed = 0
        self._verdict: Verdict | None = None
        if self._is_small:
            self.checkpoint = None
        elif self.checkpoint and (saved := self.checkpoint.begin(self._describe)):
            self._resume(*saved)

    def learn(self) -> Learner:
        """Learn from every row."""
        learner = self._run(self.start, self._everything, self._passes(0, self.epochs))
        if self._is_small:
            # The mean can lag behind weights that have already separated a small table.
            last = learner.state.model(mean=False)
            if not self._mistakes(last) and self._mistakes(learner.model()):
                return _set_mean(learner, last)
        return learner

    def learn_and_judge(self) -> tuple[Learner, HeldOut | None, Calibration]:
        """Learn from every row. Also return the held-out score, if the rows allow one, and the calibration."""
        rows, labels, n_rows = self._rows, self._labels, self.blocks.n_rows
        if self._is_small and n_rows <= _FOLDS * _MOST_HELD_OUT:
            n_folds = min(_FOLDS, n_rows)
            folds = _deal_folds(labels, n_folds, self._seed)
            self._planned *= n_folds
            scores = np.empty((n_rows, self.start.state.n_units))
            for fold in range(n_folds):
                held = np.flatnonzero(folds == fold)
                trial = self._run(self.start.copy(), np.flatnonzero(folds != fold), self._passes(0, self.epochs))
                scores[held] = trial.model().scores(rows, chosen=held)
            return self.learn(), *judge(scores, labels, n_folds)

        size = min(held_out_size(n_rows, self.start.n_classes), len(labels))
        held = np.sort(np.random.default_rng(self._seed).choice(len(labels), size, replace=False))
        early = early_epochs(self.epochs)
        self._planned -= (early - (self.epochs == 1)) * size
        learner = self._run(self.start, np.delete(self._everything, held), self._passes(0, early))
        self._verdict = self._verdict or judge(self._scores(learner, held), labels[held], 1)
        if self.epochs == 1:
            return self._run(learner, held, iter([_Lesson(0, 1, False)])), *self._verdict
        return self._run(learner, self._everything, self._passes(early, self.epochs)), *self._verdict

    def _scores(self, learner: Learner, chosen: np.ndarray) -> np.ndarray:
        rows = self._rows
        if not isinstance(rows, SparseRows) or learner.state.weights.size < _MANY_WEIGHTS:
            return learner.model().scores(rows, chosen=chosen)
        # A few rows at a time need only their own columns of the mean, and not a copy of it all.
        n_values = int(np.diff(rows.indptr)[chosen].sum())
        groups = np.array_split(chosen, min(16 * n_values // rows.n_features + 1, len(chosen)))
        narrowed = (learner.model_for(take_rows(rows, group)) for group in groups)
        return np.concatenate([model.scores(few) for model, few in narrowed])

    def _mistakes(self, model: LinearModel) -> int:
        return int(np.count_nonzero(model.predict(self._rows) != self._labels))

    def _passes(self, start: int, stop: int) -> Iterator[_Lesson]:
        step = max(_LESSON_WORK // self._pass_work, 1) if len(self.blocks) == 1 else 1
        for epoch in range(start, stop, step):
            order = np.random.default_rng([self._seed, epoch]).permutation(len(self.blocks)).tolist()
            yield from (_Lesson(block, min(step, stop - epoch), block == order[0]) for block in order)

    def _run(self, learner: Learner, in_first: np.ndarray, lessons: Iterator[_Lesson]) -> Learner:
        """Give the lessons that are still to come. Of the first block, only the rows `in_first` are visited."""
        to_give, to_load = tee(self._still_to_come(lessons))
        with closing(self.blocks.each(lesson.block for _, lesson in to_load)) as loaded:
            for (number, lesson), block in zip(to_give, loaded, strict=True):
                if lesson.opens_pass:
                    self._pass_visits = self._pass_mistakes = 0
                self._teach(learner, block, None if lesson.block else in_first, lesson.epochs)
                if self.checkpoint:
                    place = {"lessons": number, "visited": self._visited, "verdict": self._verdict}
                    self.checkpoint.save_if_due(learner, place)
        return learner

    def _still_to_come(self, lessons: Iterator[_Lesson]) -> Iterator[tuple[int, _Lesson]]:
        for lesson in lessons:
            self._lessons_listed += 1
            if self._lessons_listed > self._resumed_at:
                yield self._lessons_listed, lesson

    def _teach(self, learner: Learner, block: Block, visit: np.ndarray | None, epochs: int) -> None:
        examples = make_examples(*block, max(learner.n_classes, 2), visit=visit)
        if not (size := len(examples.order)):
            return
        tallies = np.zeros((epochs, LOSS + 1, learner.state.n_units))
        for done in learner.run(examples, tallies):
            if self.on_progress:
                epoch, visited = math.ceil(done) - 1, self._visited + round(done * size)
                mistakes = self._pass_mistakes + tallies[epoch, MISTAKES].sum()
                accuracy = max(1 - float(mistakes) / (self._pass_visits + (done - epoch) * size), 0)
                self.on_progress(ProgressEvent("learning", visited, visited / self._planned, accuracy))
        self._visited += epochs * size
        self._pass_visits += size
        self._pass_mistakes += tallies[-1, MISTAKES].sum()

    def _describe(self) -> list[Any]:
        """All that decides where the course leads, but for the weights that it starts from."""
        rows = self._rows if isinstance(self._rows, SparseRows) else [self._rows]
        plan = self.start.settings, self.start.n_classes, self.epochs, self.blocks.sizes, self.blocks.checksum
        return [*plan, *rows, self._labels]

    def _resume(self, learner: Learner, place: dict[str, Any]) -> None:
        self.start, self._resumed_at, self._visited = learner, place["lessons"], place["visited"]
        if place["verdict"]:
            held_out, calibration = place["verdict"]
            self._verdict = held_out and HeldOut(*held_out), Calibration(*calibration)


def judge(scores: np.ndarray, labels: np.ndarray, n_folds: int) -> Verdict:
    """The held-out score and the calibration, from the (rows, units) scores of rows not learned from."""
    predicted = classes_of(scores)
    accuracy, baseline = np.mean(predicted == labels), np.bincount(labels).max() / len(labels)
    held_out = HeldOut(float(accuracy), float(baseline), len(labels), n_folds)
    return held_out if len(labels) >= FEWEST_JUDGED else None, Calibration.fit(scores, labels)
