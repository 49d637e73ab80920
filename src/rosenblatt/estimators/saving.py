"""`save` and `load`: the three estimators as the facts and arrays of a model file, and back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from rosenblatt.estimators.inputs import csr_type, set_features
from rosenblatt.estimators.kernel import KernelPerceptron, fitted_attributes
from rosenblatt.estimators.kernel_functions import KernelFunction
from rosenblatt.estimators.perceptron import Perceptron
from rosenblatt.estimators.table import TableClassifier
from rosenblatt.files.atomic import StrPath
from rosenblatt.files.batches import InputError
from rosenblatt.files.model_file import blaming, read_model, write_model
from rosenblatt.files.parts import LARGEST_COUNT, Arrays, Facts, Parts, lie_between, within
from rosenblatt.files.stored_learner import restore_learner, store_learner
from rosenblatt.files.stored_values import restore_labels, restore_parameters, store_labels, store_parameters
from rosenblatt.files.wording import excerpt
from rosenblatt.tables import saving as tables
from rosenblatt.training.labels import MOST_CLASSES
from rosenblatt.training.learner import count_units
from rosenblatt.training.model import LinearModel
from rosenblatt.training.online import OnlineClassifier
from rosenblatt.training.rows import sparse_rows
from rosenblatt.training.stopping import Report

Estimator = Perceptron | KernelPerceptron | TableClassifier

_HISTORY = {"mistakes": np.int64, "updates": np.int64, "loss": np.float64, "validation_score": np.float64}
_COEF_FORMS = {"array": np.asarray, "csr_matrix": sparse.csr_matrix, "csr_array": sparse.csr_array}


def save(model: Estimator, path: StrPath) -> None:
    """Write a fitted model, with all that it needs to go on learning, to a file that holds no code.

    If this raises or is interrupted, a file that was at `path` is left whole.

    Parameters
    ----------
    model : Perceptron, KernelPerceptron or TableClassifier
    path : str or path-like
        Used as it is: no suffix is added.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import rosenblatt
    >>> model = rosenblatt.Perceptron().fit([[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rosenblatt.save(model, pathlib.Path(folder, "book.model"))
    ...     rosenblatt.load(pathlib.Path(folder, "book.model")).predict_one([5, 5])
    'yes'
    """
    for kind, (estimator, store, _) in _KINDS.items():
        if type(model) is estimator:  # A subclass would come back as another class.
            check_is_fitted(model)
            return write_model(path, kind, *store(model))
    raise TypeError(
        f"save(model, path) takes a Perceptron, KernelPerceptron or TableClassifier, not a "
        f"{type(model).__module__}.{type(model).__name__}. A pipeline or a subclass can be pickled."
    )


def load(path: StrPath) -> Any:
    """Read a model that `save` or the command line wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    Perceptron, KernelPerceptron or TableClassifier
        The command line's models come back as a `TableClassifier`. See `save` for an example.

    Raises
    ------
    ValueError
        If the file is no model, is damaged, or has a format newer than this release.
    """
    kind, facts, arrays = read_model(path)
    if kind not in _KINDS:
        raise InputError(f"{path} holds a {excerpt(kind)}, which is no kind of model that this release can load")
    with blaming(path):
        return _KINDS[kind][2](Parts(facts, arrays))


@contextmanager
def _checking_edits() -> Iterator[None]:
    """Users may set fitted attributes, and a file that `load` would refuse must not replace a good one."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"The model's fitted attributes must be finite and fit each other, but {error}.") from None


def _joined(*pieces: tuple[Facts, Arrays]) -> tuple[Facts, Arrays]:
    facts, arrays = (
        {name: value for piece in side for name, value in piece.items()} for side in zip(*pieces, strict=True)
    )
    return facts, arrays


def _section(name: str, *pieces: tuple[Facts, Arrays]) -> tuple[Facts, Arrays]:
    facts, arrays = _joined(*pieces)
    return {name: facts}, within(name, arrays)


def _store_parameters(model: Estimator) -> tuple[Facts, Arrays]:
    return store_parameters(model.get_params(deep=False)), {}


def _store_features(model: Estimator) -> tuple[Facts, Arrays]:
    count, names = getattr(model, "n_features_in_", None), getattr(model, "feature_names_in_", None)
    return {"n_features": count and int(count), "feature_names": None if names is None else list(map(str, names))}, {}


def _restore_features(parts: Parts, width: int) -> dict[str, Any]:
    features: dict[str, Any] = {}
    if parts.has("n_features"):
        features["n_features_in_"] = parts.count("n_features", width, width)
    if parts.has("feature_names"):
        features["feature_names_in_"] = np.array(parts.items("feature_names", str), object)
        parts.require(len(features["feature_names_in_"]) == width, "feature_names")
    return features


def _store_report(report: Report, n_updates: int) -> tuple[Facts, Arrays]:
    facts = {
        "converged": bool(report.converged),
        "stop_reason": report.stop_reason,
        "n_updates": int(n_updates),
        "validated": "validation_score" in report.history,
    }
    return _section("report", (facts, {name: report.history[name] for name in _HISTORY if name in report.history}))


def _restore_report(parts: Parts) -> tuple[Report, int]:
    parts = parts.section("report")
    names = [name for name in _HISTORY if name != "validation_score" or parts.fact("validated", bool)]
    history = {name: parts.array(name, _HISTORY[name], "epochs", finite=False) for name in names}
    return Report(history, parts.fact("converged", bool), parts.fact("stop_reason", str)), parts.count("n_updates")


def _store_perceptron(model: Perceptron) -> tuple[Facts, Arrays]:
    facts, arrays = _joined(
        _store_parameters(model),
        _store_features(model),
        store_labels("classes", np.asarray(model.classes_)) if hasattr(model, "classes_") else ({"classes": None}, {}),
        _section("training", *_store_training(model._online)) if model._online else ({"training": None}, {}),
        _store_edits(model),
    )
    with _checking_edits():
        parts = Parts(facts, arrays)
        coef = _restore_edits(parts)["coef"] if facts["edits"] else arrays["training.learner.weights"]
        _restore_features(parts, coef.shape[-1])
    return facts, arrays


def _restore_perceptron(parts: Parts) -> Perceptron:
    model = Perceptron(**restore_parameters(parts))
    shown = _restore_edits(parts) if parts.has("edits") else None
    online = _restore_training(parts.section("training")) if parts.has("training") or not shown else None
    width = shown["coef"].shape[-1] if shown else parts.lengths["features"]
    classes = restore_labels(parts, "classes", MOST_CLASSES) if parts.has("classes") or online else None
    model._restore(online, shown, classes, _restore_features(parts, width))
    return model


def _store_training(online: OnlineClassifier) -> list[tuple[Facts, Arrays]]:
    facts = {"declared": online.declared, "float32": bool(online.dtype == np.float32), "n_visits": int(online.n_visits)}
    return [
        (facts, {"class_counts": online.counts.astype(np.int64)}),
        store_labels("classes", online.classes),
        _section("learner", store_learner(online.learner)),
        _store_report(online.report, online.n_updates),
    ]


def _restore_training(parts: Parts) -> OnlineClassifier:
    classes, (report, n_updates) = restore_labels(parts, "classes", MOST_CLASSES), _restore_report(parts)
    dtype = np.dtype(np.float32 if parts.fact("float32", bool) else np.float64)
    online = OnlineClassifier(restore_learner(parts.section("learner"), len(classes)), classes, dtype, report)
    online.declared, online.n_visits, online.n_updates = (
        parts.fact("declared", bool),
        parts.count("n_visits"),
        n_updates,
    )
    online.counts = parts.array("class_counts", np.int64, len(classes))
    parts.require(lie_between(online.counts, 0, LARGEST_COUNT // MOST_CLASSES), "class_counts")
    return online


def _store_edits(model: Perceptron) -> tuple[Facts, Arrays]:
    """`coef_` and `intercept_`, unless the learner gives exactly them: only reading them must not change the file."""
    if model._shown is None:
        return {"edits": None}, {}
    coef, intercept = model.coef_, model.intercept_
    if sparse.issparse(coef):
        form, coef = "csr_array" if isinstance(coef, sparse.sparray) else "csr_matrix", coef.toarray()
    else:
        form, learned = "array", model._online.model() if model._online else ()
        pairs = zip((coef, intercept), learned, strict=False)
        if learned and all(own.dtype == other.dtype and np.array_equal(own, other) for own, other in pairs):
            return {"edits": None}, {}
    return _section("edits", ({"form": form}, {"coef": coef, "intercept": intercept}))


def _restore_edits(parts: Parts) -> dict[str, Any]:
    parts = parts.section("edits")
    coef, intercept = parts.any_array("coef"), parts.any_array("intercept")
    for name, array, ndims in (("coef", coef, (1, 2)), ("intercept", intercept, (0, 1))):
        parts.require(array.dtype.kind in "biuf" and array.ndim in ndims and np.isfinite(array).all(), name)
    parts.require(coef.size and len(np.atleast_2d(coef)) == intercept.size <= MOST_CLASSES, "coef")
    return {"coef": _COEF_FORMS[parts.fact("form", str)](coef), "intercept": intercept}


def _store_kernel(model: KernelPerceptron) -> tuple[Facts, Arrays]:
    kernel, vectors = model._kernel, model.support_vectors_
    if callable(kernel.kernel) or callable(model.kernel):
        raise ValueError(
            "A model file has no code in it, so it cannot hold a callable kernel. "
            "Use kernel='precomputed' with that function's values, or pickle the model."
        )
    function = {"name": str(kernel.kernel), "degree": int(kernel.degree), "gamma": float(kernel.gamma)}
    facts = {"kernel": function | {"coef0": float(kernel.coef0)}, "sparse": bool(sparse.issparse(vectors))}
    arrays = {"support": model.support_.astype(np.int64), "dual_coef": model.dual_coef_, "intercept": model.intercept_}
    if sparse.issparse(vectors):
        places = {name: getattr(vectors, name).astype(np.int64) for name in ("indices", "indptr")}
        arrays |= within("vectors", {"data": vectors.data, **places})
    else:
        arrays["vectors"] = vectors
    report = _store_report(Report(model.history_, model.converged_, model.stop_reason_), model.n_updates_)
    labels = store_labels("classes", np.asarray(model.classes_))
    stored = _joined(_store_parameters(model), _store_features(model), labels, (facts, arrays), report)
    with _checking_edits():
        _restore_kernel(Parts(*stored))
    return stored


def _restore_kernel(parts: Parts) -> KernelPerceptron:
    function, width = parts.section("kernel"), parts.count("n_features", 1)
    kernel = KernelFunction(
        function.fact("name", str), function.count("degree"), function.number("gamma"), function.number("coef0")
    )
    classes, (report, n_updates) = restore_labels(parts, "classes", MOST_CLASSES), _restore_report(parts)
    parts.require(len(classes) > 1, "classes")
    support, precomputed = parts.array("support", np.int64, "support"), kernel.kernel == "precomputed"
    parts.require(lie_between(support, 0, width - 1 if precomputed else LARGEST_COUNT), "support")
    shape = (0 if precomputed else len(support), width)
    if parts.fact("sparse", bool):
        data, indices = (
            parts.array("vectors.data", np.float64, "stored"),
            parts.array("vectors.indices", np.int64, "stored"),
        )
        indptr = parts.array("vectors.indptr", np.int64, shape[0] + 1)
        sparse_rows(data, indices, indptr, width)  # SciPy would trust the indices.
        vectors = csr_type()((data, indices, indptr), shape)
    else:
        vectors = parts.array("vectors", np.float64, *shape)
    n_units = count_units(len(classes))
    dual = LinearModel(
        parts.array("dual_coef", np.float64, n_units, "support"), parts.array("intercept", np.float64, n_units)
    )
    fitted = fitted_attributes(kernel, classes, support, vectors, dual, report) | {"n_updates_": n_updates}
    model = KernelPerceptron(**restore_parameters(parts))
    set_features(model, _restore_features(parts, width) | fitted)
    return model


def _store_table(model: TableClassifier) -> tuple[Facts, Arrays]:
    inner, labels = model._to_parts()
    return tables.store_table(inner, tables.EstimatorPart(model.get_params(deep=False), labels))


def _restore_table(parts: Parts) -> TableClassifier:
    model, own = tables.restore_table(parts)
    if own is None:
        return TableClassifier.from_model(model)
    return TableClassifier(**own.parameters)._adopt(model, own.labels)


_KINDS: dict[str, tuple[type, Any, Any]] = {
    "Perceptron": (Perceptron, _store_perceptron, _restore_perceptron),
    "KernelPerceptron": (KernelPerceptron, _store_kernel, _restore_kernel),
    tables.KIND: (TableClassifier, _store_table, _restore_table),
}
