"""The scikit-learn face of the model that the command line trains."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rosenblatt.estimators.inputs import checked_labels, seed_from
from rosenblatt.estimators.lazy import LazyClassifierMixin, is_lazy, lazily
from rosenblatt.files.batches import SparseBatch
from rosenblatt.tables.frames import Frame, sparse_batch
from rosenblatt.tables.labels import spell_number
from rosenblatt.tables.model import Feature, TableModel
from rosenblatt.tables.parser import AnyBatch
from rosenblatt.tables.schema import Role, TableOptions, find_column
from rosenblatt.training.examples import check_lengths
from rosenblatt.training.labels import as_labels, encode_labels

_STRANGE_SHARE, _FEWEST_STRANGE = 0.9, 10


class TableClassifier(LazyClassifierMixin, BaseEstimator):
    """A perceptron for a raw table of numbers, categories, dates and text.

    It decides what each column is, leaves ids out, scales, imputes and encodes the rest, and trains an
    averaged perceptron with a margin. `X` is a pandas, Polars or Arrow table, a 2-D array, a dict of
    columns, a list of rows, or a list of texts. Named columns are matched by name, in any order and case.

    Parameters
    ----------
    roles : dict, optional
        From a column's name, or its position counted from 1, to "number", "category", "date", "text", "id"
        or "ignored". Other columns are judged by their cells.
    epochs : int, optional
        Passes over the rows. By default 5 for a large table, and more for a small one.
    decimal_comma : bool, optional
        Whether text such as "1,234" has a decimal comma. By default the other cells decide.
    day_first : bool, optional
        Whether text such as "01/02/2024" has its day first. By default the other cells decide.
    random_state : int, RandomState or None, default=0
        Seeds the order of the rows and the choice of held-out rows.

    Attributes
    ----------
    classes_ : ndarray
        The labels seen so far, sorted.
    roles_ : dict
        What each column was taken for.
    held_out_ : HeldOut or None
        `accuracy` on rows that were not learned from, the majority `baseline`, and `n_rows`. None if there
        were too few rows, or if `partial_fit` has since brought a new class.
    notes_ : list of Note
        What was left out, guessed or unreadable in the last `fit` or `partial_fit`.
    n_features_in_ : int
    feature_names_in_ : ndarray
        Only if the columns had names.
    model_ : TableModel
        The encoding and the learner.

    Examples
    --------
    >>> table = {"sky": ["sun", "rain", "sun", "rain"], "wind": [3.0, 20.0, None, 12.5]}
    >>> model = TableClassifier().fit(table, ["walk", "stay", "walk", "stay"])
    >>> model.roles_
    {'sky': 'category', 'wind': 'number'}
    >>> model.predict({"Wind": [2.0, 30.0], "Sky": ["sun", "hail"]}).tolist()
    ['walk', 'stay']
    >>> sorted(feature.name for feature in model.top_features(2)["stay"])
    ['sky=rain', 'wind']
    """

    def __init__(
        self,
        *,
        roles: Mapping[str | int, str] | None = None,
        epochs: int | None = None,
        decimal_comma: bool | None = None,
        day_first: bool | None = None,
        random_state: Any = 0,
    ) -> None:
        self.roles = roles
        self.epochs = epochs
        self.decimal_comma = decimal_comma
        self.day_first = day_first
        self.random_state = random_state

    @classmethod
    def from_model(cls, model: TableModel) -> Self:
        """A fitted classifier around a model that the command line trained or that was read from a file."""
        return cls()._adopt(model, model.classes.values())

    def _to_parts(self) -> tuple[TableModel, np.ndarray]:
        """What `_adopt` took: the model, and its labels in the learner's order."""
        check_is_fitted(self)
        return self.model_, self._labels

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from a table and its labels, forgetting what was learned before."""
        return self._start(X, y, more_to_come=False)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Go on learning. The rows may bring new classes, categories and words.

        The first call decides the roles. `classes` is not needed; if given, a label outside it is an error.
        """
        if classes is not None and (outside := set(self._encode(y)[0].tolist()) - set(as_labels(classes).tolist())):
            raise ValueError(f"y has labels that are not in classes: {sorted(outside)}.")
        if not hasattr(self, "model_"):
            return self._start(X, y, more_to_come=True)
        labels, codes = self._encode(y)
        if _is_text(labels) != _is_text(self.classes_):
            raise ValueError(f"y has labels such as {labels[0]!r}, but the classes are like {self.classes_[0]!r}.")
        # A known label keeps its spelling, since True and 1 are one class.
        schema, names = self.model_.schema, dict(zip(self._labels.tolist(), self.model_.classes.names, strict=True))
        spellings = list(map(names.get, labels.tolist(), spell_labels(labels)))
        batches: Iterable[AnyBatch]
        if schema.is_sparse:
            batches = [self._sparse_batch(X, labels[codes])]
        else:
            frame, (position,) = self._frame(X), schema.having(Role.TARGET)
            check_lengths(len(frame.table), len(codes))
            position = 0 if frame.has_header and schema.has_header else position
            batches = frame.with_labels(str(schema.target), spellings, codes, position).batches()
        model = self.model_.update(batches, self._options(), epochs=self.epochs)
        known, firsts = np.unique(model.classes.codes_of(spellings), return_index=True)
        new = labels[firsts[known >= len(self._labels)]]
        return self._adopt(model, np.concatenate([self._labels, new]) if len(new) else self._labels)

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each row and class; with two classes one score a row, positive for the second."""
        if is_lazy(X):
            return lazily(self, "decision_function", X)
        scores = self._scores(X)
        if len(self.classes_) > 2:
            return scores[:, self._order]
        return -scores[:, 0] if self._order[0] else scores[:, 0]

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest label of each row."""
        if is_lazy(X):
            return lazily(self, "predict", X)
        scores = self.decision_function(X)
        return self.classes_[self.model_.predict(scores[:, None] if scores.ndim == 1 else scores)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_` for each row, calibrated on held-out rows."""
        if is_lazy(X):
            return lazily(self, "predict_proba", X)
        scores = self._scores(X)
        return self.model_.probabilities(scores)[:, self._order]

    def top_features(self, n: int = 10) -> dict[Any, list[Feature]]:
        """For each class, the `(name, weight)` of the `n` features that speak most for it."""
        check_is_fitted(self)
        top = list(self.model_.top_features(n).values())
        return {label: top[code] for label, code in zip(self.classes_.tolist(), self._order, strict=True)}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _encode(self, y: Any) -> tuple[np.ndarray, np.ndarray]:
        return encode_labels(checked_labels(self, np.asarray(y) if hasattr(y, "__array__") else y))

    def _options(self, **more: Any) -> TableOptions:
        return TableOptions(decimal_comma=self.decimal_comma, day_first=self.day_first, force_classes=True, **more)

    def _plan(self, names: list[str], y_name: Any, labels: np.ndarray) -> tuple[str, TableOptions]:
        """A free name for the target, and the options for a first training with it after these columns."""
        roles: dict[str | int, str] = {
            find_column(column, names) + 1: role for column, role in (self.roles or {}).items()
        }
        target, taken = str(y_name or "label"), {name.strip().casefold() for name in names}
        while target.strip().casefold() in taken:
            target += "_"
        return target, self._options(target=len(names) + 1, roles=roles, verbatim_labels=_is_text(labels))

    def _start(self, X: Any, y: Any, more_to_come: bool) -> Self:
        frame, (labels, codes) = Frame.of(X), self._encode(y)
        check_lengths(len(frame.table), len(codes))
        names, spellings = frame.table.column_names, spell_labels(labels)
        target, options = self._plan(names, getattr(y, "name", None), labels)
        model = TableModel.train(
            frame.with_labels(target, spellings, codes, len(names)).batches(),
            options,
            epochs=self.epochs,
            seed=seed_from(self.random_state),
            more_to_come=more_to_come,
        )
        return self._adopt(model, labels[np.argsort(model.classes.codes_of(spellings))])

    def _adopt(self, model: TableModel, labels: np.ndarray) -> Self:
        """Take on a finished model, whose classes are `labels`. Nothing changes before this."""
        order = np.argsort(labels, kind="stable")
        self.model_, self._labels, self._order, self.classes_ = model, labels, order, labels[order]
        columns = [(name, role.value) for name, role in model.roles if role != Role.TARGET]
        self.roles_, self.held_out_, self.notes_ = dict(columns), model.held_out, model.notes
        self.__dict__.pop("feature_names_in_", None)
        if not model.schema.is_sparse:
            self.n_features_in_ = len(columns)
            if model.schema.has_header:
                self.feature_names_in_ = np.array([name for name, _ in columns], object)
        return self

    def _frame(self, X: Any) -> Frame:
        frame = Frame.of(X, self.model_.schema.names)
        width = frame.table.num_columns
        if not (frame.has_header and self.model_.schema.has_header) and width != self.n_features_in_:
            raise ValueError(
                f"X has {width} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                "features as input."
            )
        return frame

    def _sparse_batch(self, X: Any, labels: np.ndarray | None = None) -> SparseBatch:
        batch, known = sparse_batch(X, labels), self.model_.encoder.keys
        below = int(known.min()) - 1
        if below >= 0 and batch.n_features <= known.max() and batch.values[batch.indices == below].any():
            raise ValueError(
                f"X seems shifted by one column: it has values in column {below} and only {batch.n_features} columns, "
                f"but the model's indices run from {below + 1} to {known.max()}. Call load_svmlight_file with "
                f"zero_based=True. If column j is index j, give X {known.max() + 1} columns."
            )
        return batch

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        model = self.model_
        batches: Iterable[AnyBatch] = [self._sparse_batch(X)] if model.schema.is_sparse else self._frame(X).batches()
        parser = model.parser("predict", self._options())
        nothing = np.empty((0, len(model.weights.intercept)))
        scores = np.concatenate([nothing, *map(model.scores, parser.parse_all(batches))])
        # A few strange cells are usual, but a column of them is spelt otherwise than in training.
        for note in parser.statistics.notes(fewest_cells=max(_STRANGE_SHARE * len(scores), _FEWEST_STRANGE)):
            warnings.warn(note.text, stacklevel=2)
        return scores


def _is_text(labels: np.ndarray) -> bool:
    return not all(isinstance(label, int | float) for label in labels.tolist())


def spell_labels(labels: np.ndarray) -> list[str]:
    return [spell_number(label) if isinstance(label, float) else str(label) for label in labels.tolist()]
