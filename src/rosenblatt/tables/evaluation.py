"""How well a model's predictions match the labels of a file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rosenblatt.files.batches import InputError
from rosenblatt.tables.labels import Classes, LabelCounts
from rosenblatt.tables.scoring import Predictor, Scored


class ClassScore(NamedTuple):
    precision: float
    recall: float
    f1: float
    rows: int


class Evaluation(NamedTuple):
    """`confusion[actual][predicted]` counts rows. It has each class of the model, then the `unknown` labels."""

    confusion: dict[str, Counter[str]]
    unknown: list[str]

    @classmethod
    def of(cls, model: Predictor, parts: Iterable[Scored], labels: LabelCounts) -> Evaluation:
        """`labels` is filled by the parser behind `parts`. Rows without a label are left out."""
        names, pairs = model.classes.names, Counter[tuple[int, int]]()
        for part in parts:
            keys, actual = np.unique(part.labels, return_inverse=True)
            cells, counts = np.unique(actual * len(names) + model.predict(part.scores), return_counts=True)
            found = zip(keys[cells // len(names)].tolist(), (cells % len(names)).tolist(), strict=True)
            pairs.update(dict(zip(found, counts.tolist(), strict=True)))
        if not labels.spellings:
            raise InputError("there is nothing to evaluate: no row has a label")

        unknown = model.classes.unknown(list(labels.counts()))
        every = Classes(names + unknown, model.classes.verbatim)
        confusion = {name: Counter[str]() for name in every.names}
        codes = every.codes(np.array([key for key, _ in pairs], np.uint64))
        for code, ((_, predicted), count) in zip(codes.tolist(), pairs.items(), strict=True):
            if code >= 0:
                confusion[every.names[code]][names[predicted]] = count
        return cls(confusion, unknown)

    @property
    def rows(self) -> int:
        return sum(row.total() for row in self.confusion.values())

    @property
    def accuracy(self) -> float:
        return sum(row[name] for name, row in self.confusion.items()) / self.rows

    @property
    def baseline(self) -> float:
        """The accuracy of always answering the file's commonest label."""
        return max(row.total() for row in self.confusion.values()) / self.rows

    def by_class(self) -> dict[str, ClassScore]:
        """The scores of each label that occurs or is predicted. A ratio of nothing counts as 0."""
        predicted = Counter[str]()
        for row in self.confusion.values():
            predicted.update(row)
        scores = {}
        for name, row in self.confusion.items():
            right, said, actual = row[name], predicted[name], row.total()
            if said or actual:
                scores[name] = ClassScore(
                    right / (said or 1), right / (actual or 1), 2 * right / (said + actual), actual
                )
        return scores
