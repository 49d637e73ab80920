"""The compact form of rows between reading and encoding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rosenblatt.tables.keys import gather, offsets_of


class Parsed(NamedTuple):
    """Rows that are parsed but not yet scaled, as plain arrays.

    Nothing in them depends on other rows, so they can be spooled to disk or sent between workers while the
    statistics are still growing.
    """

    numbers: np.ndarray
    """float64, columns by rows, with NaN for a missing cell."""
    indptr: np.ndarray
    """Row i has the tokens `indptr[i]:indptr[i + 1]`."""
    keys: np.ndarray
    """Each token's hash (uint64), or its svmlight index (int32)."""
    values: np.ndarray
    """Each token's value, as float32."""
    labels: np.ndarray
    """Each row's label key (uint64), or 0 if it has no label."""

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)

    def take(self, rows: np.ndarray) -> Parsed:
        """A copy of the rows at these positions."""
        starts = self.indptr[rows]
        indptr = offsets_of(self.indptr[rows + 1] - starts)
        keys, values = gather(self.keys, starts, indptr), gather(self.values, starts, indptr)
        return Parsed(self.numbers.take(rows, axis=1), indptr, keys, values, self.labels[rows])

    @classmethod
    def concatenate(cls, parts: Sequence[Parsed]) -> Parsed:
        return cls(
            np.concatenate([part.numbers for part in parts], axis=1),
            offsets_of(np.concatenate([np.diff(part.indptr) for part in parts])),
            np.concatenate([part.keys for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.labels for part in parts]),
        )


def take_across(parts: Sequence[Parsed], rows: np.ndarray) -> Parsed:
    """Take rows, given in rising order, from parts that follow one another."""
    firsts = offsets_of(np.array([part.n_rows for part in parts]))
    groups = np.split(rows, np.searchsorted(rows, firsts[1:-1]))
    return Parsed.concatenate(
        [part.take(group - first) for part, group, first in zip(parts, groups, firsts, strict=False)]
    )
