"""The drop-in `Perceptron`: its parameters, and the ways it learns."""

import contextlib
import dataclasses
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from rosenblatt.estimators.inputs import (
    checked_labels,
    checked_rows,
    learn_features,
    matching_rows,
    seed_from,
    set_features,
    threads_from,
    training_classes,
)
from rosenblatt.estimators.linear import LinearClassifier
from rosenblatt.estimators.reporting import epoch_bar, warn_of_mistakes
from rosenblatt.estimators.single_row import (
    FLOAT64,
    as_one_row_matrix,
    by_name,
    is_keyed,
    is_usable_weight,
    only_item,
    only_row,
)
from rosenblatt.training.class_weights import ClassWeight, check_class_weight, weights_for_fit
from rosenblatt.training.examples import as_sample_weight, check_lengths
from rosenblatt.training.fit import LARGEST_WEIGHT, fit
from rosenblatt.training.labels import as_labels, encode_labels
from rosenblatt.training.learner import Learner, count_units
from rosenblatt.training.model import LinearModel
from rosenblatt.training.online import OnlineClassifier
from rosenblatt.training.rows import Rows, SparseRows, check_values
from rosenblatt.training.settings import Settings, is_flag

_SHARED_PARAMETERS = [field.name for field in dataclasses.fields(Settings) if field.name not in ("seed", "threads")]
_PARAMETERS = frozenset([*_SHARED_PARAMETERS, "class_weight", "n_jobs", "random_state", "verbose", "warm_start"])
_SETTABLE_COUNTS = ("n_iter_", "t_")


class Perceptron(LinearClassifier):
    """The perceptron, f(x) = sign(w.x + b), in place of `sklearn.linear_model.Perceptron`.

    Parameters
    ----------
    penalty : {None, "l2", "l1", "elasticnet"}, default=None
        Shrinks the weights at every row.
    alpha : float, default=0.0001
        The strength of the penalty.
    l1_ratio : float, default=0.15
        The L1 share of the elastic net.
    fit_intercept : bool, default=True
        Whether to learn the bias b.
    max_iter : int, default=1000
        The most epochs that `fit` runs.
    tol : float or None, default=0.001
        The least fall in the mean loss, or rise in validation accuracy, that counts as an improvement.
        None never stops for lack of one.
    shuffle : bool, default=True
        Whether each epoch visits the rows in a new random order.
    verbose : int, default=0
        Above 0, `fit` shows a progress bar on standard error.
    eta0 : float, default=1.0
        The size of an update.
    n_jobs : int or None, default=None
        The threads to use, -1 for every core. None fits on one and predicts on all. Results do not depend on it.
    random_state : int, RandomState or None, default=0
        Seeds the shuffling and the validation split.
    early_stopping : bool, default=False
        Whether to judge progress on held-out rows, and return the best epoch's weights.
    validation_fraction : float, default=0.1
        The share of each class that early stopping holds out.
    n_iter_no_change : int or "auto", default="auto"
        The epochs to wait for an improvement. "auto" is 5 on large data and up to 200 on small data.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the updates for each class.
    warm_start : bool, default=False
        Whether `fit` goes on from the last weights.
    average : bool or "auto", default="auto"
        True returns the mean of the weights over every row visited, and False the last weights. "auto" returns
        the last weights if they predict every training row right, else the mean. It is False with
        `shuffle=False, tol=None`, with an L1 share above 0, and for a model begun with `partial_fit`.
    margin : float or "auto", default=0.0
        Update when y * score <= margin. "auto" follows the length of the rows and `eta0`.
    multiclass : {"ovr", "joint"}, default="ovr"
        "ovr" trains one perceptron a class. "joint" moves the true class up and its best rival down.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
    intercept_ : ndarray of shape (1,) or (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,), if X had names
    n_iter_, t_, converged_, stop_reason_, n_updates_, history_, margin_, averaged_
        How the training went; see each property.

    Examples
    --------
    >>> from rosenblatt import Perceptron
    >>> model = Perceptron(shuffle=False).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.coef_, model.intercept_, model.converged_
    (array([[1., 1.]]), array([-3.]), True)
    >>> model.predict_one([2, 0])
    -1
    """

    # The learner, while no parameter has been set and no coefficient shown since it last learned.
    _current: OnlineClassifier | None = None

    def __init__(
        self,
        *,
        penalty: str | None = None,
        alpha: float = 0.0001,
        l1_ratio: float = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | None = 0.001,
        shuffle: bool = True,
        verbose: int = 0,
        eta0: float = 1.0,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | Literal["auto"] = "auto",
        class_weight: ClassWeight = None,
        warm_start: bool = False,
        average: bool | Literal["auto"] = "auto",
        margin: float | Literal["auto"] = 0.0,
        multiclass: str = "ovr",
    ) -> None:
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.verbose = verbose
        self.eta0 = eta0
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.average = average
        self.margin = margin
        self.multiclass = multiclass

    def __setattr__(self, name: str, value: Any) -> None:
        if self._current is not None and (name in _PARAMETERS or name in ("_shown", "classes_", *_SETTABLE_COUNTS)):
            self._current = None
        if name in _SETTABLE_COUNTS:  # Code that rebuilds scikit-learn's class sets these. They hold until it learns.
            self.__dict__[name] = value
        else:
            object.__setattr__(self, name, np.atleast_1d(value) if name == "classes_" else value)
        if name == "feature_names_in_":
            self._number_columns()

    def __delattr__(self, name: str) -> None:
        object.__delattr__(self, name)
        if name == "feature_names_in_":
            self._number_columns()

    def __copy__(self) -> Self:
        """Rows are learned in place, so a copy needs a learner of its own."""
        twin, online = object.__new__(type(self)), self._online and self._online.copy()
        twin.__dict__.update(vars(self), _online=online, _current=self._current and online)
        return twin

    def _settings(self) -> Settings:
        """The parameters, checked."""
        check_class_weight(self.class_weight)
        if not is_flag(self.warm_start):
            raise ValueError(f"The 'warm_start' parameter must be True or False. Got {self.warm_start!r} instead.")
        if not (isinstance(self.verbose, int | np.integer | np.bool_) and self.verbose >= 0):
            raise ValueError(f"The 'verbose' parameter must be an integer of at least 0. Got {self.verbose!r} instead.")
        shared = {name: getattr(self, name) for name in _SHARED_PARAMETERS}
        return Settings(**shared, seed=seed_from(self.random_state), threads=threads_from(self.n_jobs))

    def _adopt(self, online: OnlineClassifier, features: dict[str, Any] | None = None) -> Self:
        """Become the trained model. Nothing before this point changes the estimator."""
        if features is not None:
            self._set_features(features)
        for name in _SETTABLE_COUNTS:
            self.__dict__.pop(name, None)
        current = None if self.early_stopping else online
        self.__dict__.update(_online=online, _current=current, _shown=None, classes_=online.classes)
        return self

    def _set_features(self, features: dict[str, Any]) -> None:
        set_features(self, features)
        self._number_columns()

    def _number_columns(self) -> None:
        names = getattr(self, "feature_names_in_", None)
        self._columns = None if names is None else {name: column for column, name in enumerate(names)}

    def _restore(
        self,
        online: OnlineClassifier | None,
        shown: dict[str, Any] | None,
        classes: np.ndarray | None,
        features: dict[str, Any],
    ) -> None:
        """Become a saved model. Its parameters, coefficients or classes may have been set after it last learned."""
        self._set_features(features)
        self._online, self._shown = online, shown
        if classes is not None:
            self.classes_ = classes
        if online and not shown and online.labels == self.classes_.tolist():
            # Resuming later would draw from a RandomState, which a model that was never saved does not.
            unseeded = Perceptron(**self.get_params(deep=False) | {"random_state": 0})
            with contextlib.suppress(ValueError):  # Bad parameters are reported when it next learns.
                if _learn_alike(unseeded._online_settings(), online.learner.settings):
                    self._current = online

    def fit(self, X: Any, y: Any, coef_init: Any = None, intercept_init: Any = None, sample_weight: Any = None) -> Self:
        """Train on X and y. If this raises or is interrupted, the previous model is left whole.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        coef_init, intercept_init : array-like, optional
            The weights to start from. They are not changed.
        sample_weight : array-like of shape (n_samples,), optional
            Multiplies each row's updates. A row of weight 0 is not visited.
        """
        settings = self._settings()
        y, rows = checked_labels(self, y), checked_rows(self, X, settings.threads)
        features = learn_features(self, X, rows)
        classes, labels = training_classes(rows, y)
        sample_weight = as_sample_weight(sample_weight, len(y))
        counts = np.bincount(labels) if self.class_weight == "balanced" else np.zeros(len(classes), np.int64)
        class_weight = weights_for_fit(self.class_weight, classes.tolist(), counts)
        start = self._start(classes, rows.shape[1], coef_init, intercept_init)

        with epoch_bar(self.verbose, settings.max_iter) as on_progress:
            learner, report = fit(
                rows,
                labels,
                len(classes),
                settings,
                sample_weight=sample_weight,
                class_weight=class_weight,
                start=start,
                on_progress=on_progress,
            )
        online = OnlineClassifier(learner, classes, coef_dtype(X, rows), report)
        online.counts, online.n_visits = counts, report.n_epochs * len(y)
        if report.cut_short:
            wrong = online.model().predict(rows, settings.threads) != labels
            warn_of_mistakes(wrong if sample_weight is None else wrong[sample_weight > 0], settings.max_iter)
        return self._adopt(online, features)

    def _start(self, classes: np.ndarray, n_features: int, coef_init: Any, intercept_init: Any) -> LinearModel | None:
        """The weights that `fit` starts from, or None for zeros."""
        if self.warm_start and self.__sklearn_is_fitted__():
            known = getattr(self, "classes_", classes)
            if coef_init is None and known.tolist() != classes.tolist():
                raise ValueError(f"warm_start cannot go on from classes {known.tolist()} to {classes.tolist()}.")
            last = self._shown_model() if self._is_edited() else self._fitted().learner.state.model(mean=False)
            if coef_init is None and last.coef.shape[1] != n_features:
                raise ValueError(f"warm_start cannot go on from {last.coef.shape[1]} features to {n_features}.")
            coef_init = last.coef if coef_init is None else coef_init
            intercept_init = last.intercept if intercept_init is None else intercept_init
        if coef_init is None and intercept_init is None:
            return None
        return _checked_start(coef_init, intercept_init, count_units(len(classes)), n_features)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over X and y, going on from the last weights. A bad batch raises and changes nothing.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        classes : array-like, optional
            Every class there will be; any other label is then an error. Without it, classes join as they come.
        sample_weight : array-like of shape (n_samples,), optional
        """
        online = self._current
        if classes is not None and not hasattr(classes, "__getitem__"):
            classes = list(classes)  # NumPy takes a set or a generator for one object.
        if online is not None and classes is not None and online.is_declared_as(classes):
            classes = None
        if online is not None and classes is None and self._columns is None and (row := only_row(X)) is not None:
            weight = 1.0 if sample_weight is None else only_item(sample_weight)
            if is_usable_weight(weight) and online.learn_row(row, only_item(y), self.class_weight, weight):
                return self
        y = checked_labels(self, y)
        if self.__sklearn_is_fitted__():
            return self._learn_batch(X, matching_rows(self, X), y, classes, sample_weight, None)
        rows = checked_rows(self, X)
        return self._learn_batch(X, rows, y, classes, sample_weight, learn_features(self, X, rows))

    def learn_one(self, x: Any, y: Any, sample_weight: float = 1.0) -> Self:
        """Learn from one row, as `partial_fit` would.

        Parameters
        ----------
        x : 1-D array, list, one-row sparse matrix, or dict keyed by column number or fitted feature name
            A column that a dict leaves out is 0. The first row that a model learns fixes its columns.
        y : label
        sample_weight : float, default=1.0
        """
        online = self._current if is_usable_weight(sample_weight) else None
        plain = type(x) is np.ndarray and x.dtype is FLOAT64 and x.ndim == 1
        if online and plain and online.learn_row(x.ravel(), y, self.class_weight, sample_weight):
            return self
        fitted, columns = self.__sklearn_is_fitted__(), self._columns or {}
        features: dict[str, Any] = {}
        if not fitted and is_keyed(named := by_name(x)) and all(isinstance(key, str) for key in named) and named:
            columns = {name: column for column, name in enumerate(named)}
            features["feature_names_in_"] = np.array(list(named), dtype=object)
        X = as_one_row_matrix(x, columns, getattr(self, "n_features_in_", None))
        if online and (row := only_row(X)) is not None and online.learn_row(row, y, self.class_weight, sample_weight):
            return self
        rows = self._one_matching_row(X)
        features["n_features_in_"] = rows.shape[1]
        return self._learn_batch(X, rows, as_labels([y]), None, sample_weight, None if fitted else features)

    def _learn_batch(
        self,
        X: Any,
        rows: Rows,
        y: np.ndarray,
        classes: Any,
        sample_weight: Any,
        features: dict[str, Any] | None,
    ) -> Self:
        check_lengths(rows.shape[0], len(y))
        weights = as_sample_weight(sample_weight, len(y))
        online = self._current or self._resume()
        if online is None:
            settings = self._online_settings()
            first = y[:1] if weights is None else y[np.flatnonzero(weights)[:1]]
            if classes is None and not len(first):
                check_values(rows)
                return self
            known = encode_labels(first if classes is None else classes)[0]
            learner = Learner.blank(settings, len(known), rows.shape[1], isinstance(rows, SparseRows))
            online = OnlineClassifier(learner, known, coef_dtype(X, rows))
            online.declared = classes is not None
        elif classes is not None and not online.is_declared_as(classes):
            online = online.declare(classes)
        return self._adopt(online.learn_batch(rows, y, weights, self.class_weight), features)

    def _online_settings(self) -> Settings:
        if self.early_stopping:
            raise ValueError("early_stopping should be False with partial_fit, which has no epochs to compare.")
        return self._settings()

    def _resume(self) -> OnlineClassifier | None:
        """The learner under today's parameters, or one that starts from edited coefficients. None if unfitted."""
        if not self.__sklearn_is_fitted__():
            return None
        settings, online = self._online_settings(), self._online
        if online and not self._is_edited() and online.labels == self.classes_.tolist():
            same = _learn_alike(settings, online.learner.settings)
            return online if same else online.with_learner(online.learner.with_settings(settings))
        if not hasattr(self, "classes_"):
            raise ValueError("coef_ and intercept_ were set by hand, so classes_ must be set too.")
        coef, intercept = self._shown_model()
        classes = self.classes_
        if classes.ndim != 1 or not len(classes) or not np.array_equal(encode_labels(classes)[0], classes):
            raise ValueError(f"To go on learning, classes_ must be sorted and have no repeats, but it is {classes}.")
        learner = Learner.blank(settings, len(classes), vars(self).get("n_features_in_", coef.shape[1]))
        learner.state.start_from(_checked_start(coef, intercept, learner.state.n_units, learner.state.n_features))
        resumed = OnlineClassifier(learner, classes, online.dtype if online else FLOAT64)
        resumed.declared = bool(online and online.declared)
        return resumed

    @property
    def n_iter_(self) -> int:
        """The epochs of the last call, for the class that took the most."""
        return vars(self)["n_iter_"] if "n_iter_" in vars(self) else self._fitted().report.n_epochs

    @property
    def t_(self) -> float:
        """One more than the rows passed over: `n_iter_ * n_samples + 1` after `fit`."""
        return vars(self)["t_"] if "t_" in vars(self) else self._fitted().n_visits + 1.0

    @property
    def converged_(self) -> bool:
        """Whether the last epoch, of every class, passed with no update."""
        return self._fitted().report.converged

    @property
    def stop_reason_(self) -> str:
        """One of "converged", "no_improvement", "early_stopping", "max_iter" and "end_of_batch"."""
        return self._fitted().report.stop_reason

    @property
    def n_updates_(self) -> int:
        """The updates since the last `fit` began, summed over one-vs-rest classes."""
        return self._fitted().n_updates

    @property
    def history_(self) -> dict[str, np.ndarray]:
        """For each epoch of the last call: "mistakes", "updates", "loss" and any "validation_score"."""
        return self._fitted().report.history

    @property
    def margin_(self) -> float:
        """The margin in use, which is what `margin="auto"` came to."""
        return self._fitted().learner.margin or 0.0

    @property
    def averaged_(self) -> bool:
        """Whether `coef_` is the mean of the weights, which is what `average="auto"` came to."""
        return self._fitted().learner.state.averaged


def _learn_alike(one: Settings, other: Settings) -> bool:
    return dataclasses.replace(one, seed=other.seed, threads=other.threads) == other


def coef_dtype(X: Any, rows: Rows) -> np.dtype:
    """float32 for float32 input, as in scikit-learn. Small integers are read as float32 too, but get float64."""
    if rows.dtype != np.float32:
        return FLOAT64
    if hasattr(type(X), "dtypes"):  # Each kind of data frame has dtypes of its own, which share only their names.
        return rows.dtype if any("float32" in str(dtype).lower() for dtype in set(X.dtypes)) else FLOAT64
    return rows.dtype if getattr(X, "dtype", None) == rows.dtype else FLOAT64


def _checked_start(coef: Any, intercept: Any, n_units: int, n_features: int) -> LinearModel:
    parts = []
    for name, given, shape in (
        ("coef_init", coef, (n_units, n_features)),
        ("intercept_init", intercept, (n_units,)),
    ):
        given = given.toarray() if sparse.issparse(given) else given
        values = np.zeros(shape) if given is None else np.asarray(given, np.float64)
        if values.shape != shape and not (n_units == 1 and values.shape == shape[1:]):
            raise ValueError(f"Provided {name} does not match dataset: its shape is {values.shape}, not {shape}.")
        if not (np.abs(values) < LARGEST_WEIGHT).all():
            raise ValueError(f"Provided {name} contains NaN, infinity or a value past {LARGEST_WEIGHT:g}.")
        parts.append(values.reshape(shape))
    return LinearModel(*parts)
