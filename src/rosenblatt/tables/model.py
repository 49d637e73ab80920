"""A trained model of a table or of svmlight rows: training it, and asking it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rosenblatt.files.batches import Batch, InputError
from rosenblatt.files.wording import counted, excerpt, listed
from rosenblatt.tables.calibration import Calibration
from rosenblatt.tables.course import (
    Course,
    HeldOut,
    default_epochs,
    is_sparse,
    margin_for,
    new_learner,
)
from rosenblatt.tables.encoder import Encoder
from rosenblatt.tables.labels import Classes, look_alikes, need_verbatim
from rosenblatt.tables.notes import Note
from rosenblatt.tables.parsed import Parsed
from rosenblatt.tables.parser import AnyBatch, Parser, Purpose, survey
from rosenblatt.tables.progress import OnProgress, ProgressEvent
from rosenblatt.tables.rehearsal import Sketch
from rosenblatt.tables.schema import FEATURE_ROLES, Role, Schema, TableOptions
from rosenblatt.tables.state import from_state, to_state
from rosenblatt.tables.statistics import Statistics
from rosenblatt.tables.streaming.checkpoint import Checkpoint
from rosenblatt.tables.streaming.store import Store
from rosenblatt.tables.updating import updated
from rosenblatt.training.learner import Learner
from rosenblatt.training.model import LinearModel, classes_of

if TYPE_CHECKING:
    import pyarrow as pa

_NO_OPTIONS = TableOptions()


class Feature(NamedTuple):
    name: str
    weight: float


@dataclass(frozen=True)
class TableModel:
    """An averaged perceptron with the encoding of its table. It never changes: `update` returns a new one.

    Examples
    --------
    >>> import pyarrow as pa
    >>> from rosenblatt.files.batches import Batch
    >>> model = TableModel.train([Batch(pa.record_batch({"x": [1, 2, 3, 4], "label": list("aabb")}))])
    >>> parsed = model.parser("predict").parse(Batch(pa.record_batch({"X": ["0,5", "7"]})))
    >>> [model.classes.names[code] for code in model.predict(model.scores(parsed))]
    ['a', 'b']
    """

    encoder: Encoder
    classes: Classes
    class_counts: np.ndarray
    learner: Learner
    epochs: int
    calibration: Calibration
    held_out: HeldOut | None
    sketch: Sketch
    notes: list[Note] = field(default_factory=list)
    """What the user should know of the last training or update. Notes quote cells, so they are not saved."""

    @classmethod
    def train(
        cls,
        batches: Iterable[AnyBatch],
        options: TableOptions = _NO_OPTIONS,
        *,
        epochs: int | None = None,
        seed: int = 0,
        on_progress: OnProgress | None = None,
        more_to_come: bool = False,
        stream: bool | None = False,
        checkpoint: Checkpoint | None = None,
    ) -> TableModel:
        """Learn from batches, kept as `Store` says for `stream`. With `more_to_come`, one class is enough for now."""
        check_epochs(epochs)
        with Store(stream, seed) as store:
            schema, surveyed = survey(batches, options)
            statistics = _read(Parser(schema, "learn", options), surveyed, batches, store, on_progress)
            classes = first_classes(statistics, options, more_to_come)
            encoder = Encoder.build(statistics, store.finish(), store.most_weights)
            notes = training_notes(statistics, encoder, more_to_come) + store.notes()
            counts = _class_counts(statistics, classes)
            del statistics  # Its vocabulary makes room for the weights.

            blocks = store.encode(encoder, classes)
            sketch, rows = Sketch.of_blocks(blocks, counts, seed), blocks.first.rows
            epochs = epochs or default_epochs(rows, len(classes), blocks.n_rows)
            start = new_learner(len(classes), encoder.n_features, margin_for(rows), seed, is_sparse(rows))
            learner, held_out, calibration = Course(start, blocks, epochs, on_progress, checkpoint).learn_and_judge()
        notes += held_out_notes(held_out)
        return cls(encoder, classes, counts, learner, epochs, calibration, held_out, sketch, notes)

    def update(
        self,
        batches: Iterable[AnyBatch],
        options: TableOptions = _NO_OPTIONS,
        *,
        epochs: int | None = None,
        on_progress: OnProgress | None = None,
        stream: bool | None = False,
        checkpoint: Checkpoint | None = None,
    ) -> TableModel:
        """A model that has also learned from these batches, which are kept as `Store` says for `stream`."""
        check_epochs(epochs)
        with Store(stream, 0) as store:
            statistics = _read(self.parser("learn", options), batches, batches, store, on_progress)
            names = _label_names(statistics)
            classes, notes = self.classes.extended(names), statistics.notes() + store.notes()
            if new := self.classes.unknown(names):
                if not options.force_classes:
                    _check_new_classes(statistics, self.classes.names, new)
                notes.append(Note("new classes", f"New classes: {listed(new)}, beside {listed(self.classes.names)}."))
            encoder = self.encoder.updated(statistics, store.finish(), len(classes), store.most_weights)
            notes += _rare_feature_notes(statistics, encoder)
            counts = _class_counts(statistics, classes)
            del statistics
            blocks = store.encode(encoder, classes)
            model = updated(self, encoder, classes, blocks, counts, epochs, on_progress, checkpoint)
        return replace(model, notes=notes)

    @property
    def schema(self) -> Schema:
        return self.encoder.schema

    @property
    def roles(self) -> list[tuple[str, Role]]:
        return list(zip(self.schema.names, self.encoder.roles, strict=True))

    @cached_property
    def weights(self) -> LinearModel:
        """The weights that predict, over the encoder's features."""
        return self.learner.model()

    def with_verbatim_labels(self, verbatim: bool) -> TableModel:
        """The same model, matching labels as written, or else as in a file wherever its classes allow that."""
        verbatim = verbatim or need_verbatim(self.classes.names)
        encoder = replace(self.encoder, schema=replace(self.schema, verbatim_labels=verbatim))
        return replace(self, encoder=encoder, classes=Classes(self.classes.names, verbatim))

    def parser(self, purpose: Purpose, options: TableOptions = _NO_OPTIONS) -> Parser:
        """A parser for one job's batches. Afterwards `parser.statistics.notes()` says what was odd in them."""
        unused = [i for i, role in enumerate(self.encoder.roles) if role in (Role.ID, Role.CONSTANT)]
        return Parser(self.schema, purpose, options, unused, None if purpose == "learn" else self.encoder.find)

    def scores(self, parsed: Parsed) -> np.ndarray:
        """(rows, classes) scores, or for two classes (rows, 1), where a positive score means the second."""
        return self.weights.scores(self.encoder.encode([parsed]))

    def predict(self, scores: np.ndarray) -> np.ndarray:
        """Each row's position in `classes.names`."""
        return np.minimum(classes_of(scores).astype(np.int64), len(self.classes) - 1)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """(rows, classes) probabilities, calibrated on held-out rows."""
        if len(self.classes) == 1:
            return np.ones((len(scores), 1))
        return self.calibration.probabilities(scores)

    def id_columns(self, batch: AnyBatch) -> dict[str, pa.Array]:
        """The batch's id columns as they were read, to write beside its predictions."""
        if not isinstance(batch, Batch) or self.schema.is_sparse:
            return {}
        names = batch.columns.schema.names
        positions = self.schema.match(names, batch.has_header, batch.origin)
        found = [at for at, role in zip(positions, self.encoder.roles, strict=True) if role == Role.ID]
        return {names[at]: batch.columns.column(at) for at in found if at is not None}

    def top_features(self, count: int = 10) -> dict[str, list[Feature]]:
        """For each class, the features that speak most for it, the strongest first."""
        return strongest_features(self.weights.coef, self.classes.names, self.encoder.feature_names, count)

    def to_state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Everything but the notes, as facts that JSON can hold and as plain arrays."""
        return to_state(self)

    @classmethod
    def from_state(cls, facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> TableModel:
        """The inverse of `to_state`. Parts that are missing or do not fit together raise a ValueError."""
        return cls(**from_state(facts, arrays))


def strongest_features(
    coef: np.ndarray, labels: Iterable[str], names_of: Callable[[list[int]], Iterable[str]], count: int
) -> dict[str, list[Feature]]:
    top = {}
    for label, weights in zip(labels, coef if len(coef) > 1 else [-coef[0], coef[0]], strict=False):
        positive = np.flatnonzero(weights > 0)
        chosen = positive[np.argsort(-weights[positive], kind="stable")[:count]]
        top[label] = list(map(Feature, names_of(chosen.tolist()), weights[chosen].tolist()))
    return top


def first_classes(statistics: Statistics, options: TableOptions, more_to_come: bool = False) -> Classes:
    """The classes of a first training, after checking that the target is one to classify."""
    names = _label_names(statistics)
    if not options.force_classes:
        statistics.labels.check(_target(statistics))
    if len(names) == 1 and not more_to_come:
        raise InputError(f"{_target(statistics)} has one class only, {names[0]!r}: there is nothing to tell apart")
    return Classes(names, statistics.schema.verbatim_labels)


def _check_new_classes(statistics: Statistics, known: list[str], new: list[str]) -> None:
    """An update replaces its model, which labels that are a slip would spoil."""
    if len(new) > len(known):
        statistics.labels.check(_target(statistics))
    for first, *_, last in look_alikes(known + new):
        if first in known and last in new:
            raise InputError(
                f"the label {excerpt(last)} looks like the model's {excerpt(first)}, but is spelt otherwise. "
                "Spell it alike, or give --force-classes to learn it as a new class"
            )


def training_notes(statistics: Statistics, encoder: Encoder, more_to_come: bool = False) -> list[Note]:
    """What to tell the user of the columns. If none is of use, raise an InputError."""
    schema, notes = encoder.schema, statistics.notes()
    left_out = {
        role: [name for name, each in zip(schema.names, encoder.roles, strict=True) if each == role]
        for role in (Role.ID, Role.CONSTANT, Role.IGNORED)
    }
    reasons = {Role.ID: "as ids", Role.CONSTANT: "as constant", Role.IGNORED: "as ignored"}
    notes += [
        Note(role.value, f"Left out {reasons[role]}: {listed(names)}.") for role, names in left_out.items() if names
    ]
    useful = len(encoder.keys) if schema.is_sparse else any(role in FEATURE_ROLES for role in encoder.roles)
    if not useful and not more_to_come:
        told = [note.text for note in notes if note.kind in left_out]
        raise InputError(" ".join([f"there is no feature to learn {_target(statistics)} from.", *told]))
    return notes + _rare_feature_notes(statistics, encoder)


def _rare_feature_notes(statistics: Statistics, encoder: Encoder) -> list[Note]:
    if statistics.tokens.forgot or encoder.is_full:
        return [Note("rare features", f"Kept the commonest {counted(len(encoder.keys), 'feature')} only.")]
    return []


def held_out_notes(held_out: HeldOut | None) -> list[Note]:
    if held_out is None:
        return [Note("few rows", "There are too few rows for a held-out score or firm probabilities.")]
    if held_out.accuracy <= held_out.baseline < 1:
        return [Note("no gain", "The model does no better than always answering the commonest class.")]
    return []


def _target(statistics: Statistics) -> str:
    return "the target" if statistics.schema.is_sparse else f"the target {statistics.schema.target!r}"


def _label_names(statistics: Statistics) -> list[str]:
    if not statistics.n_rows:
        raise InputError(f"there are no rows to learn from: none has a value for {_target(statistics)}")
    return list(statistics.labels.counts())


def check_epochs(epochs: int | None) -> None:
    if epochs is not None and not (isinstance(epochs, Integral) and 1 <= epochs <= 100_000):
        raise ValueError(f"epochs must be None or an integer from 1 to 100,000, not {epochs!r}")


def _read(
    parser: Parser, batches: Iterable[AnyBatch], source: object, store: Store, on_progress: OnProgress | None
) -> Statistics:
    for part in parser.parse_all(batches, source):
        store.add(part)
        if on_progress:
            on_progress(ProgressEvent("reading", parser.statistics.n_rows, None))
    return parser.statistics


def _class_counts(statistics: Statistics, classes: Classes) -> np.ndarray:
    by_name, counts = statistics.labels.counts(), np.zeros(len(classes), np.int64)
    counts[classes.codes_of(list(by_name))] = list(by_name.values())
    return counts
