"""A partition's rows as a worker holds them, ready to learn from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from scipy import sparse

from rosenblatt.compiled.learning.layout import Rows, SparseRows
from rosenblatt.training.examples import Examples, make_examples
from rosenblatt.training.rows import as_rows, sparse_rows, stored_values

Visit = Literal["all", "held", "rest"]


@contextmanager
def blaming(origin: str) -> Iterator[None]:
    """Say where bad input was found. Rows are counted from the start of their partition."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In {origin}: {error}") from None


@dataclass(frozen=True, repr=False)  # Rows may be private, so they stay out of logs.
class Shard:
    """Rows with their class numbers. `held` lists the rows that are held out to judge the model."""

    rows: Rows
    labels: np.ndarray
    origin: str = "the redistributed rows"
    held: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    def examples(self, n_classes: int, class_weight: np.ndarray | None = None, visit: Visit = "all") -> Examples:
        chosen = self.held if visit == "held" else None
        if visit == "rest" and len(self.held):
            chosen = np.delete(np.arange(len(self.labels)), self.held)
        own_weight = None if class_weight is None else class_weight[self.labels]
        return make_examples(self.rows, self.labels, n_classes, own_weight=own_weight, visit=chosen)

    def holding(self, held: np.ndarray) -> "Shard":
        return replace(self, held=held)

    def take(self, chosen: np.ndarray) -> "Shard":
        return Shard(as_rows(_matrix(self.rows)[chosen]), self.labels[chosen])

    def __sizeof__(self) -> int:
        """Dask runs a task where most of its input is, so this is what keeps the rows in place."""
        arrays = self.rows[:3] if isinstance(self.rows, SparseRows) else [stored_values(self.rows)]
        return sum(array.nbytes for array in (*arrays, self.labels))

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # Arrays may arrive writable or unaligned, and the loops were compiled for neither.
        rows = fields["rows"]
        vars(self).update(fields, rows=sparse_rows(*rows) if isinstance(rows, SparseRows) else as_rows(rows))


def join_shards(*shards: Shard) -> Shard:
    matrices = [_matrix(shard.rows) for shard in shards]
    if any(map(sparse.issparse, matrices)):
        matrix = sparse.vstack(list(map(sparse.csr_array, matrices)), format="csr")
    else:
        matrix = np.concatenate(matrices)
    return Shard(as_rows(matrix), np.concatenate([shard.labels for shard in shards]))


def _matrix(rows: Rows) -> Any:
    return sparse.csr_array(rows[:3], rows.shape) if isinstance(rows, SparseRows) else rows
