"""Training on a Dask cluster, by iterative parameter mixing. The only code that imports Dask."""

from typing import TYPE_CHECKING, Any, TypeVar

try:
    from distributed import Client
except ImportError as error:
    raise ImportError(
        'Training on a cluster needs Dask. Install it with pip install "dask[array,dataframe,distributed]", '
        'or in a clone of rosenblatt with pip install ".[cluster]".'
    ) from error

from rosenblatt.distributed.cluster import Cluster
from rosenblatt.distributed.files import train_files

if TYPE_CHECKING:
    from rosenblatt import Perceptron, TableClassifier

__all__ = ["fit", "predict", "train_files"]

Estimator = TypeVar("Estimator", "Perceptron", "TableClassifier")


def fit(estimator: Estimator, X: Any, y: Any, client: Client | None = None) -> Estimator:
    """Fit an estimator on rows that stay on a cluster's workers. If this raises, the previous model is left whole.

    Parameters
    ----------
    estimator : Perceptron or TableClassifier
        An epoch is one round, in which every partition makes a pass from the same weights.
    X : Dask array or Dask DataFrame
        An array's blocks may be dense or SciPy sparse, and of unknown size.
    y : Dask array, Dask Series or array-like
        One label a row, in the order of X. It need not be partitioned as X is.
    client : distributed.Client, optional
        By default the current one.

    Returns
    -------
    estimator
        The same object, fitted.
    """
    # These load scikit-learn, which the command line does without.
    from rosenblatt import Perceptron, TableClassifier
    from rosenblatt.distributed.frames import fit_table_classifier
    from rosenblatt.distributed.perceptron import fit_perceptron

    if not isinstance(estimator, Perceptron | TableClassifier):
        kind = type(estimator)
        raise TypeError(
            f"A cluster trains rosenblatt's Perceptron and TableClassifier, not {kind.__module__}.{kind.__name__}."
        )
    with Cluster(client) as cluster:
        if isinstance(estimator, Perceptron):
            fit_perceptron(cluster, estimator, X, y)
        else:
            fit_table_classifier(cluster, estimator, X, y)
    return estimator


def predict(estimator: Any, X: Any) -> Any:
    """The class of each row of a Dask collection, as a Dask array. Nothing is computed until it is asked for.

    This is `estimator.predict(X)`, which for any of the three estimators is lazy on a Dask array or DataFrame.
    """
    return estimator.predict(X)
