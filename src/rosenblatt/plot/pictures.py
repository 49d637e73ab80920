"""Whole pictures of a file's rows, as the bytes of an image file."""

import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import sparse

from rosenblatt.compiled.learning.layout import SparseRows
from rosenblatt.files.batches import InputError
from rosenblatt.plot.animation import animate
from rosenblatt.plot.classifiers import Classifier, as_classifier, linear_classifier
from rosenblatt.plot.scene import Scene
from rosenblatt.tables.labels import Classes
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.parsed import Parsed
from rosenblatt.tables.points import Points
from rosenblatt.tables.schema import FEATURE_ROLES, Role
from rosenblatt.textbook.trace import Trace
from rosenblatt.training.fit import fit
from rosenblatt.training.rows import as_rows
from rosenblatt.training.settings import Settings

_DOTS_PER_INCH = 150
_VISITS = 300_000


def animation_gif(trace: Trace) -> bytes:
    animation = animate(trace)
    try:
        with tempfile.TemporaryDirectory() as folder:  # Matplotlib writes animations only to a name.
            animation.save(path := Path(folder, "trace.gif"))
            return path.read_bytes()
    finally:
        pyplot.close(animation.figure)


def points_picture(points: Points, trace: Trace | None, image_format: str) -> bytes:
    """The points under the result of `trace`, or without one under an averaged perceptron trained on them."""
    scene = Scene(points.X, points.codes, points.classes.names, points.names)
    if trace is None:
        return _image(scene, _trained_on(points) if len(points.classes) > 1 else None, image_format)
    return _image(scene, linear_classifier(points.classes.names, trace.w, trace.b, tie_wins=True), image_format)


def _trained_on(points: Points) -> Classifier:
    """Learn from scaled columns, and give the weights for the columns as they are."""
    X, is_sparse = points.X, sparse.issparse(points.X)
    centre = np.zeros(X.shape[1]) if is_sparse else X.mean(axis=0)
    spread = abs(X).max(axis=0).toarray().ravel() if is_sparse else X.std(axis=0)
    spread[spread == 0] = 1
    rows = as_rows(X @ sparse.diags_array(1 / spread) if is_sparse else (X - centre) / spread)
    epochs = int(np.clip(_VISITS // len(points.codes), 5, 2000))
    settings = Settings(margin="auto", multiclass="joint", tol=None, max_iter=epochs)
    coef, intercept = fit(rows, points.codes.astype(np.uint16), len(points.classes), settings)[0].model()
    return linear_classifier(points.classes.names, coef / spread, intercept - coef / spread @ centre, tie_wins=False)


def model_picture(model: Any, parts: list[Parsed], labels: list[str], image_format: str) -> tuple[bytes, int]:
    """Rows with these labels under a `TableModel` or an `EstimatorOnFiles`, and how many a gap kept out."""
    if not labels:
        raise InputError("there is nothing to draw: no row has a label")
    schema, names = model.schema, model.classes.names
    columns = schema.having(*FEATURE_ROLES)
    on_own_axes = 0 < len(columns) <= 2 and columns == schema.having(Role.NUMBER)
    parsed = Parsed.concatenate(parts)
    gaps = np.isnan(parsed.numbers).any(axis=0) & on_own_axes
    parsed = parsed.take(np.flatnonzero((parsed.labels != 0) & ~gaps))
    if not parsed.n_rows:
        raise InputError("there is nothing to draw: every row lacks a number")

    if not isinstance(model, TableModel):
        X = model.matrix(parsed)
        classifier = as_classifier(model.estimator, X, X, model.estimator.classes_)
    elif on_own_axes:
        X, classifier = parsed.numbers.T, _on_raw_numbers(model)
    else:
        rows = model.encoder.encode([parsed])
        X = sparse.csr_array(rows[:3], rows.shape, np.float64) if isinstance(rows, SparseRows) else rows
        classifier = linear_classifier(names, *model.weights, tie_wins=False)
    classes = Classes(names + model.classes.unknown(labels), model.classes.verbatim)
    axes = [schema.names[i] for i in columns] if on_own_axes else None
    scene = Scene(X, classes.codes(parsed.labels), classes.names, axes)
    return _image(scene, classifier if len(names) > 1 else None, image_format), int(gaps.sum())


def _on_raw_numbers(model: TableModel) -> Classifier:
    def scores(X: np.ndarray) -> np.ndarray:
        no_tokens = np.zeros(len(X) + 1, np.int64), np.empty(0, np.uint64), np.empty(0, np.float32)
        found = model.scores(Parsed(np.ascontiguousarray(X.T), *no_tokens, np.zeros(len(X), np.uint64)))
        return np.column_stack([np.zeros(len(X)), found]) if found.shape[1] == 1 else found

    return Classifier(model.classes.names, lambda X: scores(X).argmax(axis=1), scores, None)


def _image(scene: Scene, classifier: Classifier | None, image_format: str) -> bytes:
    figure, image = Figure(figsize=(7.2, 4.5), layout="constrained"), io.BytesIO()
    scene.draw(figure.subplots(), classifier, legend_beside=True)
    figure.savefig(image, format=image_format, dpi=_DOTS_PER_INCH)
    return image.getvalue()
