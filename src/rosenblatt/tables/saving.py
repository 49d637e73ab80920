"""Table models in files, without scikit-learn."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.files.atomic import StrPath
from rosenblatt.files.batches import InputError
from rosenblatt.files.model_file import blaming, read_model, write_model
from rosenblatt.files.parts import Arrays, Facts, Parts, within
from rosenblatt.files.stored_values import restore_labels, restore_parameters, store_labels, store_parameters
from rosenblatt.tables.labels import MAX_CLASSES
from rosenblatt.tables.model import TableModel

KIND = "TableClassifier"


class EstimatorPart(NamedTuple):
    """What a `TableClassifier` holds beside its model. The labels are in the learner's order."""

    parameters: dict[str, Any]
    labels: np.ndarray

    def beside(self, updated: TableModel) -> "EstimatorPart":
        """A file gives a new class only a spelling, so then all labels are read from theirs, to share one type."""
        return self if len(self.labels) == len(updated.classes) else self._replace(labels=updated.classes.values())


def store_table(model: TableModel, estimator: EstimatorPart | None) -> tuple[Facts, Arrays]:
    facts, arrays = model.to_state()
    if estimator is None:
        return facts, arrays
    label_facts, label_arrays = store_labels("labels", estimator.labels)
    own_facts = store_parameters(estimator.parameters) | label_facts
    return facts | {"estimator": own_facts}, arrays | within("estimator", label_arrays)


def restore_table(parts: Parts) -> tuple[TableModel, EstimatorPart | None]:
    model = TableModel.from_state(dict(parts.facts), dict(parts.arrays))
    if "estimator" not in parts.facts:
        return model, None
    own = parts.section("estimator")
    labels = restore_labels(own, "labels", MAX_CLASSES)
    own.require(len(labels) == len(model.classes), "labels")
    return model, EstimatorPart(restore_parameters(own), labels)


def save_table_model(model: TableModel, path: StrPath, estimator: EstimatorPart | None = None) -> None:
    """Write the model to exactly `path`, atomically."""
    write_model(path, KIND, *store_table(model, estimator))


def load_table(path: StrPath) -> tuple[TableModel, EstimatorPart | None]:
    """The model in a file, and the rest of its `TableClassifier` if it was saved from one."""
    kind, facts, arrays = read_model(path)
    if kind != KIND:
        raise InputError(f"{path} holds a {kind[:40]}, not a model of a table. Open it in Python with rosenblatt.load")
    with blaming(path):
        return restore_table(Parts(facts, arrays))


def load_table_model(path: StrPath) -> TableModel:
    return load_table(path)[0]
