"""Apply a `Perceptron` or `KernelPerceptron` that was fitted in Python to the rows of a file."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.estimators.table import spell_labels
from rosenblatt.files.batches import InputError
from rosenblatt.files.source import Source
from rosenblatt.tables.labels import Classes, need_verbatim
from rosenblatt.tables.model import Feature, strongest_features
from rosenblatt.tables.parsed import Parsed
from rosenblatt.tables.parser import AnyBatch, Parser, Purpose
from rosenblatt.tables.points import require_numbers, sparse_matrix
from rosenblatt.tables.schema import Column, Role, Schema, TableOptions, find_target
from rosenblatt.training.model import classes_of


class EstimatorOnFiles:
    """A `Predictor` that gives the estimator the numbers of `source` as they are.

    `first_index` is the svmlight index of the first feature. By default the first rows decide.
    """

    def __init__(self, estimator: Any, source: Source | None = None, first_index: int | None = None) -> None:
        self.estimator, self._first_index = copy.copy(estimator), first_index
        # Columns are matched here, so the estimator need not ask for their names.
        self._names = list(vars(self.estimator).pop("feature_names_in_", []))
        self._width = estimator.n_features_in_
        labels = spell_labels(estimator.classes_)
        verbatim = need_verbatim(labels)
        self.classes, self.schema = Classes(labels, verbatim), Schema()
        self.target: int | None = None
        """The position from 1 of the column of `source` that is taken for the labels."""
        if source and source.kind == "table":
            features = (Column(self.feature_name(i), Role.NUMBER) for i in range(self._width))
            self.schema = Schema((*features, Column("label", Role.TARGET)), bool(self._names), verbatim)
            self.target = self._guess_target(source)

    def feature_name(self, feature: int) -> str:
        return self._names[feature] if self._names else f"column {feature + 1}"

    def _guess_target(self, source: Source) -> int | None:
        """The estimator never knew its target's name, so it is found as in training, among the spare columns."""
        names = source.column_names
        if len(names) <= self._width:
            return None
        taken = self.schema.match(names, True, source.name)[:-1] if self._names and source.has_header else []
        spare = sorted(set(range(len(names))).difference(taken))
        return spare[find_target(None, [names[i] for i in spare])] + 1

    def parser(self, purpose: Purpose, options: TableOptions) -> Parser:
        if self.schema.is_sparse:
            return _IndexParser(purpose, self._first_index, self._width)
        return _GaplessParser(self.schema, purpose, replace(options, target=options.target or self.target))

    def matrix(self, parsed: Parsed) -> Any:
        return sparse_matrix(parsed, parsed.keys, self._width) if self.schema.is_sparse else parsed.numbers.T

    def scores(self, parsed: Parsed) -> np.ndarray:
        return self.estimator.decision_function(self.matrix(parsed)).reshape(parsed.n_rows, -1)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return np.minimum(classes_of(scores).astype(np.int64), len(self.classes) - 1)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        raise InputError(
            f"A {type(self.estimator).__name__} has scores but no probabilities. "
            "For those, train with `rosenblatt train` or TableClassifier."
        )

    def id_columns(self, batch: AnyBatch) -> dict[str, Any]:
        return {}

    def top_features(self, count: int) -> dict[str, list[Feature]]:
        """Empty for a kernel perceptron, whose weights belong to rows."""
        if not hasattr(self.estimator, "coef_"):
            return {}
        coef = self.estimator.coef_.toarray() if hasattr(self.estimator.coef_, "toarray") else self.estimator.coef_
        return strongest_features(coef, self.classes.names, lambda chosen: map(self.feature_name, chosen), count)


class _GaplessParser(Parser):
    def parse(self, batch: AnyBatch) -> Parsed:
        parsed = super().parse(batch)
        require_numbers(self.statistics, batch, parsed, "This model was fitted on numbers without gaps.")
        return parsed


class _IndexParser(Parser):
    """Turns svmlight indices into the estimator's columns."""

    def __init__(self, purpose: Purpose, first_index: int | None, width: int) -> None:
        super().__init__(Schema(), purpose)
        self._first_index, self._width = first_index, width

    def parse(self, batch: AnyBatch) -> Parsed:
        parsed = super().parse(batch)
        if self._first_index is None and len(parsed.keys):
            self._first_index = int(parsed.keys.min() > 0)  # As scikit-learn's loader decides.
            if self._first_index and parsed.keys.max() < self._width:
                raise InputError(
                    f"{batch.origin} does not show whether the model's first feature has the index 0 or 1. "
                    "Give --first-index."
                )
        first = self._first_index or 0
        columns = parsed.keys - first
        if (outside := (columns < 0) | (columns >= self._width)).any():
            at = int(outside.argmax())
            raise InputError(
                f"{batch.place(int(np.searchsorted(parsed.indptr, at, 'right')) - 1)}: the index {parsed.keys[at]} "
                f"is outside the model's {first} to {first + self._width - 1}. See --first-index."
            )
        return parsed._replace(keys=columns)
