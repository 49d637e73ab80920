"""Which graph a model gets, and the way from its scores to labels and probabilities."""

from typing import Any

import numpy as np
import onnx

from rosenblatt.export.features import table_scores
from rosenblatt.export.graph import ROWS, Graph
from rosenblatt.tables.calibration import FLAT, Calibration
from rosenblatt.tables.model import TableModel
from rosenblatt.training.learner import count_units


def export(model: Any, dtype: Any) -> onnx.ModelProto:
    if dtype is not None and np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64, not {np.dtype(dtype)}.")
    if isinstance(model, TableModel):
        return _of_table(model, model.classes.values(), dtype)
    # The estimators are known by what they offer, since importing them would load scikit-learn.
    if hasattr(model, "_to_parts"):
        inner, labels = model._to_parts()
        return _of_table(inner, labels, dtype)
    if hasattr(model, "_shown_model"):
        return _of_perceptron(model, dtype or np.float32)
    kind = type(model)
    if kind.__name__ == "KernelPerceptron":
        raise ValueError(
            "A KernelPerceptron cannot be exported to ONNX: only linear models can. "
            "Keep it with rosenblatt.save, or train a Perceptron on explicit features."
        )
    raise TypeError(f"Only a Perceptron or TableClassifier can be exported, not a {kind.__module__}.{kind.__name__}.")


def _of_perceptron(model: Any, dtype: Any) -> onnx.ModelProto:
    coef, intercept = (np.asarray(part, np.float64) for part in model._shown_model())
    classes = np.asarray(model.classes_)
    if not len(coef) == len(intercept) == count_units(len(classes)):
        raise ValueError(
            f"coef_ of shape {coef.shape} and {len(intercept)} intercepts do not fit {len(classes)} classes."
        )
    graph = Graph(["X"])
    X = graph.input("X", dtype, [ROWS, coef.shape[1]], "A row of finite numbers for each sample.")
    scores = graph("Add", graph("MatMul", graph.cast(X, np.float64), coef.T), intercept)
    metadata = {"classes": _decide(graph, scores, classes)}
    if hasattr(model, "feature_names_in_"):
        metadata["feature_names"] = list(map(str, model.feature_names_in_))
    return graph.model(metadata)


def _of_table(model: TableModel, labels: np.ndarray, dtype: Any) -> onnx.ModelProto:
    """`labels` are in the learner's order. The outputs have them sorted, as `classes_` does."""
    graph, scores = table_scores(model, dtype)
    order = np.argsort(labels, kind="stable").astype(np.int64)
    shown = scores
    if len(order) > 2:
        shown = graph("Gather", scores, order, axis=1)
    elif order[0]:
        shown = graph("Neg", scores)
    classes = _decide(graph, shown, labels[order])
    chances = graph("Softmax", _logits(graph, scores, model.calibration, len(order)), axis=1)
    chances, meaning = graph("Gather", chances, order, axis=1), "Calibrated on held-out rows; a column a class."
    graph.output("probabilities", chances, np.float64, [ROWS, len(order)], meaning)
    return graph.model({"classes": classes})


def _logits(graph: Graph, scores: str, calibration: Calibration, n_classes: int) -> str:
    """`Calibration.probabilities` before its softmax."""
    logits = graph("Mul", scores, float(calibration.sharpness))
    if n_classes != 2:
        return logits
    line, flat = graph("Add", logits, float(calibration.offset)), graph("Mul", logits, FLAT)
    lead = graph("Where", graph("Greater", scores, 0.0), graph("Max", line, flat), graph("Min", line, flat))
    return graph("Mul", lead, [0.0, 1.0])


def _decide(graph: Graph, scores: str, classes: np.ndarray) -> list[Any]:
    """Add the outputs `label` and `scores` for (rows, units) scores. Return the labels as the graph spells them."""
    labels = _plain(classes)
    shape: list[int | str] = [ROWS]
    if len(labels) > 2:
        choice, shape = graph("ArgMax", scores, axis=1, keepdims=0), [ROWS, len(labels)]
    else:
        scores = graph("Squeeze", scores, [1])
        choice = graph.cast(graph("Greater", scores, 0.0), np.int64)
    # A lone class answers on both sides.
    label = graph("Gather", labels.repeat(2) if len(labels) == 1 else labels, choice)
    graph.output("label", label, labels.dtype, [ROWS], "The predicted class.")
    graph.output("scores", scores, np.float64, shape, "Raw scores, which are not probabilities.")
    return labels.tolist()


def _plain(classes: np.ndarray) -> np.ndarray:
    """The labels as booleans, 64-bit numbers or else text."""
    if classes.dtype == object and all(isinstance(label, int | float | np.number | np.bool_) for label in classes):
        numbers = np.array(classes.tolist())
        classes = numbers if numbers.tolist() == classes.tolist() else classes
    if classes.dtype.kind in "iu":
        return classes.astype(np.int64 if classes.max() < 2**63 else np.uint64)
    if classes.dtype.kind in "bf":
        return classes.astype(bool if classes.dtype == bool else np.float64)
    texts = [label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label) for label in classes]
    return np.array(texts, object)
