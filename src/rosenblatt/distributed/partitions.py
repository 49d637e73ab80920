"""From Dask collections to partitions of rows, each with its own labels beside it."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.distributed.cluster import Cluster, Remote, is_dask_array
from rosenblatt.distributed.shards import blaming
from rosenblatt.estimators.inputs import checked_labels
from rosenblatt.estimators.lazy import is_lazy
from rosenblatt.training.examples import check_lengths
from rosenblatt.training.labels import encode_labels


class Partition(NamedTuple):
    """A partition that has rows. `origin` names it as the user would, counting the empty ones too."""

    origin: str
    n_rows: int
    X: Remote
    y: Remote | np.ndarray


class Labels(NamedTuple):
    """A partition's own classes, and each row's position among them."""

    classes: np.ndarray
    numbers: np.ndarray

    @classmethod
    def of(cls, origin: str, X: Any, y: Any) -> "Labels":
        with blaming(origin):
            _check_order(X, y)
            labels = checked_labels(None, y)
            check_lengths(X.shape[0], len(labels))
            return cls(*encode_labels(labels))

    def census(self) -> tuple[np.ndarray, np.ndarray]:
        return self.classes, np.bincount(self.numbers)

    def among(self, classes: np.ndarray) -> np.ndarray:
        """Each row's position among the classes of all partitions."""
        return np.searchsorted(classes, self.classes).astype(np.uint16)[self.numbers]


def count_classes(censuses: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """All classes, and the (partitions, classes) row counts."""
    found, counts = zip(*censuses, strict=True)
    # NumPy would turn numbers into text to join them to text.
    mixed = len({each.dtype.kind in "US" for each in found}) > 1
    classes, columns = encode_labels(np.concatenate(found, dtype=object if mixed else None))
    table = np.zeros((len(found), len(classes)), np.int64)
    table[np.repeat(np.arange(len(found)), list(map(len, found))), columns] = np.concatenate(counts)
    return classes, table


def partitions_of(cluster: Cluster, estimator: Any, X: Any, y: Any) -> list[Partition]:
    """Start computing X and y. Where they are cut differently the labels move, and the rows do not."""
    if not is_lazy(X):
        raise TypeError(
            f"X must be a Dask array or DataFrame, not {type(X).__name__}. For rows in memory, call fit itself."
        )
    if is_dask_array(X) and X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows and features, but its shape is {X.shape}.")
    if is_lazy(y):
        blocks, label_blocks = _compute(cluster, X, y)
    else:
        y, (blocks,) = checked_labels(estimator, y), _compute(cluster, X)
        label_blocks = [y]
    sizes, label_sizes = _sizes(cluster, X, blocks), _sizes(cluster, y, label_blocks)
    check_lengths(sum(sizes), sum(label_sizes))
    if not sum(sizes):
        raise ValueError("There is nothing to learn from: every partition of X is empty.")
    if sizes != label_sizes:
        label_blocks = _recut(cluster, label_blocks, label_sizes, sizes)
    parts = enumerate(zip(sizes, blocks, label_blocks, strict=True))
    return [Partition(f"partition {number}", *part) for number, part in parts if part[0]]


def _compute(cluster: Cluster, *collections: Any) -> list[list[Any]]:
    """Each collection's partitions, with all their columns."""
    partitions = []
    for collection, blocks in zip(collections, cluster.blocks_of(collections), strict=True):
        width = len(blocks) // collection.numblocks[0] if is_dask_array(collection) else 1
        rows = [blocks[first : first + width] for first in range(0, len(blocks), width)]
        partitions.append(blocks if width == 1 else cluster.keep(*cluster.map(_side_by_side, rows)))
    return partitions


def _side_by_side(*blocks: Any) -> Any:
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack(list(map(sparse.csr_array, blocks)), format="csr")
    return np.hstack(blocks)


def _sizes(cluster: Cluster, collection: Any, blocks: list[Any]) -> list[int]:
    if not is_lazy(collection):
        return [len(collection)]
    if is_dask_array(collection) and not np.isnan(collection.shape[0]):
        return list(collection.chunks[0])
    return cluster.fetch(*cluster.each(_count_rows, blocks))


def _count_rows(block: Any) -> int:
    return int(block.shape[0])


def _recut(cluster: Cluster, blocks: list[Any], sizes: list[int], wanted: list[int]) -> list[Any]:
    """The same labels in blocks of the `wanted` sizes."""
    ends, spans = np.cumsum(sizes), list(itertools.pairwise([0, *itertools.accumulate(wanted)]))
    if isinstance(blocks[0], np.ndarray):
        return [blocks[0][start:stop] for start, stop in spans]
    parts = []
    for start, stop in spans:
        first, last = np.searchsorted(ends, [start + 1, stop]).tolist()
        skipped = int(ends[first - 1]) if first else 0
        parts.append((start - skipped, stop - skipped, *(blocks[i] for i in range(first, last + 1) if sizes[i])))
    return list(cluster.map(_slice_across, parts))


def _slice_across(start: int, stop: int, *blocks: Any) -> Any:
    if hasattr(blocks[0], "iloc"):
        import pandas as pd  # Dask arrays do without it.

        return pd.concat(blocks).iloc[start:stop]
    return np.concatenate(blocks)[start:stop]


def _check_order(X: Any, y: Any) -> None:
    """Dask does not promise one order for the rows after a shuffle, so two columns of one table can fall apart."""
    differ = hasattr(X, "iloc") and hasattr(y, "iloc") and not X.index.equals(y.index)
    if differ and X.index.value_counts().to_dict() == y.index.value_counts().to_dict():
        raise ValueError(
            "X and y have the same index in different orders, so rows would get the wrong labels. "
            "If they come from one table, persist it before taking them from it."
        )
