"""`TableClassifier.fit` on a cluster."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.distributed.cluster import Cluster, is_dask_array
from rosenblatt.distributed.partitions import Labels, count_classes, partitions_of
from rosenblatt.distributed.tables import TableJob
from rosenblatt.estimators.inputs import seed_from
from rosenblatt.estimators.table import TableClassifier, spell_labels
from rosenblatt.files.batches import Batch
from rosenblatt.tables.frames import Frame

_HEAD_ROWS = 40_000  # More than deciding the roles looks at, unless a column is still empty.


def fit_table_classifier(cluster: Cluster, estimator: TableClassifier, X: Any, y: Any) -> None:
    partitions = partitions_of(cluster, estimator, X, y)
    labels = cluster.map(Labels.of, [(each.origin, each.X, each.y) for each in partitions])
    names = cluster.call(_column_names, partitions[0].X)
    kept = cluster.keep(*labels, names, *cluster.each(Labels.census, labels))
    names, *censuses = cluster.fetch(*kept[len(labels) :])
    classes = count_classes(censuses)[0]
    y_name = None if is_dask_array(y) else getattr(y, "name", None)  # A Dask array's name is only its key.
    target, options = estimator._plan(names, y_name, classes)

    parts = [(target, classes, each.origin, each.X, own) for each, own in zip(partitions, kept, strict=False)]
    firsts = np.cumsum([0, *(each.n_rows for each in partitions)]).tolist()
    head = [
        (*part[:3], cluster.call(_head, part[3], _HEAD_ROWS - first), part[4])
        for part, first in zip(parts, firsts, strict=False)
        if first < _HEAD_ROWS
    ]
    model = TableJob(
        cluster, _batches, parts, head, options, estimator.epochs, seed_from(estimator.random_state)
    ).train()
    estimator._adopt(model, classes[np.argsort(model.classes.codes_of(spell_labels(classes)))])


def _head(X: Any, n_rows: int) -> Any:
    return getattr(X, "iloc", X)[:n_rows]


def _column_names(X: Any) -> list[str]:
    return Frame.of(_head(X, 1)).table.column_names


def _batches(target: str, classes: np.ndarray, origin: str, X: Any, labels: Labels) -> Iterator[Batch]:
    frame = Frame.of(X)
    codes = labels.among(classes)[: len(frame.table)]
    for batch in frame.with_labels(target, spell_labels(classes), codes, frame.table.num_columns).batches():
        yield replace(batch, origin=origin)
