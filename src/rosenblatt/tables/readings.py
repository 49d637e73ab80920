"""Numbers and dates from text, where a cell may have two readings.

"1,234" and "01/02/2024" read one way in America and another in most of Europe. Both readings are made, and
the cells that allow only one decide for the rest of their column.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.features.dates import read_dates
from rosenblatt.compiled.features.numbers import read_numbers
from rosenblatt.files.missing import spellings
from rosenblatt.tables.cells import Cells, index_of

_BOOLEANS = (spellings("false"), spellings("true"))


def are_dotted(cells: Cells) -> np.ndarray:
    """Which cells begin as "1.2.2024" or "01.02.2024" does. Those who write dates so put the day first."""
    second, third = (cells.data.take(cells.starts + offset, mode="clip") for offset in (1, 2))
    return (second == ord(".")) | (third == ord("."))


class Readings(NamedTuple):
    """Two arrays of columns by rows, with NaN where a cell cannot be read that way."""

    american: np.ndarray
    european: np.ndarray

    @classmethod
    def _read(cls, reader: Callable[..., None], cells: Cells) -> Readings:
        both = np.empty((2, *cells.starts.shape))
        reader(cells.data, cells.starts.ravel(), cells.ends.ravel(), both.reshape(2, -1))
        return cls(*both)

    @classmethod
    def of_numbers(cls, cells: Cells) -> Readings:
        readings = cls._read(read_numbers, cells)
        words = readings.unreadable() & (cells.ends - cells.starts <= len("false"))
        keys = cells.where(words).keys()
        values = np.select([index_of(spelt).find(keys) >= 0 for spelt in _BOOLEANS], [0.0, 1.0], np.nan)
        readings.american[words] = readings.european[words] = values
        return readings

    @classmethod
    def of_dates(cls, cells: Cells) -> Readings:
        """Seconds since 1970."""
        return cls._read(read_dates, cells)

    def unreadable(self) -> np.ndarray:
        return np.isnan(self.american) & np.isnan(self.european)

    def ambiguous(self) -> np.ndarray:
        return (self.american < self.european) | (self.american > self.european)

    def leaning(self) -> np.ndarray:
        """For each column, the cells that can only be European less those that can only be American."""
        return np.isnan(self.american).sum(axis=1) - np.isnan(self.european).sum(axis=1)

    def choose(self, european: np.ndarray) -> np.ndarray:
        """Each cell's only reading, or else the one that its column prefers."""
        second = np.where(european[:, None], ~np.isnan(self.european), np.isnan(self.american))
        return np.where(second, self.european, self.american)
