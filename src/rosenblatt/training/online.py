"""A learner with the user's labels, which takes rows as they come: in batches, or one at a time."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from rosenblatt.compiled.learning.layout import LOSS, UPDATES, Rows, SparseRows
from rosenblatt.compiled.learning.single_row import REFUSED, classify_by_state, learn_row
from rosenblatt.training.class_weights import (
    ClassWeight,
    balanced_weight,
    given_weights,
    running_balanced_weights,
)
from rosenblatt.training.examples import EQUAL_STEPS, check_lengths, make_examples
from rosenblatt.training.labels import encode_labels
from rosenblatt.training.learner import Learner
from rosenblatt.training.model import LinearModel, rows_per_call
from rosenblatt.training.rows import check_values, stored_values
from rosenblatt.training.stopping import Report, history_of

_ONLY_ROW = np.zeros(1, np.uint32)
_FIRST_CLASS = np.zeros(1, np.uint16)


class OnlineClassifier:
    """A learner and its sorted `classes`. If they are `declared`, no other label is accepted."""

    def __init__(self, learner: Learner, classes: np.ndarray, dtype: np.dtype, report: Report | None = None) -> None:
        self.learner, self.dtype, self.declared = learner, dtype, False
        self.counts = np.zeros(len(classes), np.int64)  # Kept up only for balanced class weights.
        self.n_updates = report.n_updates if report else 0
        self.n_visits = 0
        self._report = report
        self._model: LinearModel | None = None
        self._set_classes(classes)

    def _set_classes(self, classes: np.ndarray) -> None:
        self.classes, self.labels = classes, classes.tolist()
        self._numbers = {label: np.array([number], np.uint16) for number, label in enumerate(self.labels)}
        self._tally = np.zeros((LOSS + 1, self.learner.state.n_units))

    @property
    def report(self) -> Report:
        """How the last call went."""
        if self._report is not None:
            return self._report
        clean = self.n_visits > 0 and not self._tally[UPDATES].any()
        return Report(history_of(self._tally[None]), clean, "converged" if clean else "end_of_batch")

    def model(self) -> LinearModel:
        """The weights that predict, in `dtype`. They are kept until the next update, so do not change them."""
        if self._model is None:
            self._model = self.learner.model().stored_as(self.dtype)
        return self._model

    def release_model(self) -> LinearModel:
        """The weights that predict, for the caller to keep or change."""
        model, self._model = self.model(), None
        return model

    def model_for(self, rows: Rows) -> tuple[LinearModel, Rows]:
        if self._model is None and self.learner.reads_few_columns(rows):
            return self.learner.model_for(rows)
        return self.model(), rows

    def copy(self) -> "OnlineClassifier":
        return self.with_learner(self.learner.copy())

    def with_learner(self, learner: Learner) -> "OnlineClassifier":
        other = copy.copy(self)
        other.learner, other._model = learner, None
        other.counts, other._tally = self.counts.copy(), self._tally.copy()
        return other

    def is_declared_as(self, classes: Any) -> bool:
        listed = classes.tolist() if isinstance(classes, np.ndarray) else list(classes)
        return self.declared and (listed == self.labels or encode_labels(listed)[0].tolist() == self.labels)

    def declare(self, classes: Any) -> "OnlineClassifier":
        """A copy that has exactly these classes, which must include those it has learned."""
        classes = encode_labels(classes)[0]
        wanted = set(classes.tolist())
        if not wanted.issuperset(self.labels) or (self.declared and len(wanted) > len(self.labels)):
            raise ValueError(
                f"`classes={classes.tolist()}` is not the same as on last call to partial_fit, was: {self.labels}"
            )
        other = self.copy()
        for number, label in enumerate(classes.tolist()):
            if label not in self._numbers:
                other._add_class(classes[number : number + 1])
        other.declared = True
        return other

    def _add_class(self, new: np.ndarray) -> None:
        """`new` is an array of one label. Through a list it would lose its dtype, and a time become an integer."""
        label, alike = new.item(), new.dtype.kind == self.classes.dtype.kind
        classes = encode_labels(np.concatenate([self.classes, new]) if alike else [*self.labels, label])[0]
        labels = classes.tolist()
        if set(labels) != {*self.labels, label}:
            raise ValueError(f"y has {new[0]!r}, which cannot join classes of {self.classes.dtype}. Use one dtype.")
        position = labels.index(label)
        self.learner.add_class(position)
        self.counts = np.insert(self.counts, position, 0)
        self._set_classes(classes)

    def learn_batch(
        self, rows: Rows, y: np.ndarray, sample_weight: np.ndarray | None, class_weight: ClassWeight
    ) -> "OnlineClassifier":
        """Make one pass, and return the classifier that made it: this one, or a copy if that is cheap or needed.

        A bad batch raises and changes nothing.
        """
        check_lengths(rows.shape[0], len(y))
        present, numbers = encode_labels(y)
        check_values(rows)
        labels = present.tolist()
        visited = np.arange(len(y)) if sample_weight is None else np.flatnonzero(sample_weight)
        new = [number for number, label in enumerate(labels) if label not in self._numbers]
        if new and self.declared:
            raise ValueError(
                f"y has the labels {[labels[number] for number in new]}, which are not in classes={self.labels}."
            )
        if not len(visited):
            return self
        other = self.copy() if new or self._is_worth_a_copy(rows) else self

        # A class joins at the row that brings it, so that it does not matter where batches are cut.
        arrivals = []
        if new:
            seen, firsts = np.unique(numbers[visited], return_index=True)
            arrivals = sorted(firsts[np.isin(seen, new)].tolist())
        tally = np.zeros_like(other._tally)
        for start, stop in zip([0, *arrivals], [*arrivals, len(visited)], strict=True):
            if start < stop:
                if labels[first := int(numbers[visited[start]])] not in other._numbers:
                    other._add_class(present[first : first + 1])
                    totals, tally = tally.sum(axis=1), np.zeros_like(other._tally)
                    tally[:, 0] = totals
                tally += other._learn_part(rows, labels, numbers, visited[start:stop], sample_weight, class_weight)
        other._tally = tally
        return other

    def _is_worth_a_copy(self, rows: Rows) -> bool:
        """Whether a copy costs little beside this batch, or Ctrl-C could otherwise leave it half learned."""
        state = self.learner.state
        work = self.learner.cost_per_row(rows)
        long = rows.shape[0] > rows_per_call(work) and rows.shape[0] * work >= state.weights.size
        return long or stored_values(rows).size >= 16 * state.weights.size

    def _learn_part(
        self,
        rows: Rows,
        labels: list[Any],
        numbers: np.ndarray,
        visit: np.ndarray,
        sample_weight: np.ndarray | None,
        class_weight: ClassWeight,
    ) -> np.ndarray:
        # Labels that have not arrived yet are in no visited row, so any number will do for them.
        numbers = np.concatenate([self._numbers.get(label, _FIRST_CLASS) for label in labels])[numbers]
        own_weight, counts = None, self.counts
        if isinstance(class_weight, Mapping):
            own_weight = given_weights(class_weight, self.labels, self.declared)[numbers]
        elif class_weight is not None:
            own_weight = np.zeros(len(numbers))
            own_weight[visit] = running_balanced_weights(numbers[visit], counts)
            counts = counts + np.bincount(numbers[visit], minlength=len(counts))
        examples = make_examples(rows, numbers, len(self.labels), sample_weight, own_weight, visit)
        self._model = self._report = None
        tally = self.learner.learn(examples)
        self.counts = counts
        self.n_updates += int(tally[UPDATES].sum())
        self.n_visits += len(visit)
        return tally

    def learn_row(self, row: Rows, label: Any, class_weight: ClassWeight, weight: float = 1.0) -> bool:
        """Learn from a vector or one CSR row. Return False, with nothing changed, if it takes `learn_batch`."""
        learner = self.learner
        state = learner.state
        try:
            number = self._numbers[label]
        except (KeyError, TypeError):
            return False
        if learner.margin is None or (state.by_feature != (type(row) is SparseRows) and state.n_units > 1):
            return False
        steps = EQUAL_STEPS
        if class_weight is not None or weight != 1.0:
            own = weight * self._weight_of_next(label, class_weight)
            steps = np.array([[own, own if state.n_units == 1 else weight]])
        updates = learn_row(row, state.n_features, number, steps, _ONLY_ROW, *state.arrays, learner.rule, self._tally)
        if updates == REFUSED:
            return False
        if class_weight == "balanced":
            self.counts[number[0]] += 1
        self.n_updates += updates
        self.n_visits += 1
        self._model = self._report = None
        return True

    def _weight_of_next(self, label: Any, class_weight: ClassWeight) -> float:
        if class_weight is None:
            return 1.0
        if not isinstance(class_weight, str):
            return class_weight.get(label, 1.0)
        counts = self.counts.tolist()
        own = counts[self._numbers[label][0]] + 1
        return balanced_weight(sum(counts) + 1, len(counts) - counts.count(0) + (own == 1), own)

    def classify_row(self, row: Rows) -> int:
        """The class number of a vector or one CSR row, or REFUSED if it takes the batch code."""
        state = self.learner.state
        if state.l1_step:
            return REFUSED
        return classify_by_state(row, *state.scoring)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_model": None}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        # joblib may load the arrays as read-only maps.
        vars(self).update(attributes, counts=attributes["counts"].copy(), _tally=attributes["_tally"].copy())
