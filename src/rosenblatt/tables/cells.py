"""Arrow columns as NumPy arrays, many columns at a time.

Arrow's own conversions import pandas, which takes longer than a small job, so these go through buffers.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.compiled.features.cells import key_cells, trim
from rosenblatt.tables.keys import KeyIndex, offsets_of

_TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def holds_numbers(kind: pa.DataType) -> bool:
    types = pa.types
    plain = types.is_floating(kind) or types.is_integer(kind) or types.is_decimal(kind)
    return bool(plain or types.is_boolean(kind) or types.is_duration(kind) or types.is_null(kind))


def holds_dates(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def _values(array: pa.Array, dtype: type, extra: int = 0) -> np.ndarray:
    return np.frombuffer(array.buffers()[1], dtype)[array.offset : array.offset + len(array) + extra]


def _nulls(array: pa.Array) -> np.ndarray:
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)] == 0


def typed_numbers(arrays: Sequence[pa.Array]) -> np.ndarray:
    """Columns by rows, as float64 with NaN for null. Dates and durations become seconds."""
    numbers = np.empty((len(arrays), len(arrays[0])))
    for column, array in zip(numbers, arrays, strict=True):
        ticks = 1.0
        if array.type != pa.float64():
            if pa.types.is_date(array.type):
                array = array.cast(pa.timestamp("ms"))
            if pa.types.is_temporal(array.type):
                array, ticks = array.view(pa.int64()), _TICKS_PER_SECOND[array.type.unit]
            array = array.cast(pa.float64(), safe=False)
        np.divide(_values(array, np.float64), ticks, out=column)
        if array.null_count:
            column[_nulls(array)] = np.nan
    return numbers


def distinct_cells(array: pa.Array) -> tuple[list[str | None], np.ndarray]:
    """A column's different values as untrimmed text, and which of them each row has."""
    cells = Cells.of([array], trimmed=False)
    keys = cells.keys()[0] + (cells.ends - cells.starts)[0].astype(
        np.uint64
    )  # This keeps "1" and "1.0" apart.
    if array.null_count:
        keys[_nulls(_as_text(array))] = 0
    index = KeyIndex()
    choices = index.add(keys)
    examples = np.empty(len(index), np.int64)
    examples[choices] = np.arange(len(choices))
    return [cells.text(0, row) if keys[row] else None for row in examples], choices


def _as_text(array: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary.cast(pa.large_string()).take(array.indices)
    return array if array.type == pa.string() else array.cast(pa.large_string())


class Cells(NamedTuple):
    """Text cells. The cell of a column and row is `data[starts[column, row]:ends[column, row]]`."""

    data: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, arrays: Sequence[pa.Array], *, trimmed: bool = True, suffix: bytes = b"") -> Cells:
        """The cells of columns of any type that can be written as text. A null is an empty cell."""
        starts = np.empty((len(arrays), len(arrays[0])), np.int64)
        ends, pieces, size = np.empty_like(starts), [], 0
        for i, array in enumerate(map(_as_text, arrays)):
            offsets = _values(array, np.int32 if array.type == pa.string() else np.int64, extra=1)
            first, last = int(offsets[0]), int(offsets[-1])
            pieces.append(np.frombuffer(array.buffers()[2] or b"", np.uint8)[first:last])
            np.add(offsets[:-1], size - first, out=starts[i], dtype=np.int64)
            np.add(offsets[1:], size - first, out=ends[i], dtype=np.int64)
            if array.null_count:
                np.copyto(ends[i], starts[i], where=_nulls(array))
            size += last - first
        data = np.concatenate([*pieces, np.frombuffer(suffix, np.uint8)])
        if trimmed:
            trim(data, starts.ravel(), ends.ravel())
        return cls(data, starts, ends)

    def where(self, chosen: np.ndarray) -> Cells:
        return Cells(self.data, self.starts[chosen], self.ends[chosen])

    def text(self, column: int, row: int) -> str:
        return self.data[self.starts[column, row] : self.ends[column, row]].tobytes().decode(errors="replace")

    def keys(self) -> np.ndarray:
        keys = np.empty(self.starts.shape, np.uint64)
        key_cells(self.data, self.starts.ravel(), self.ends.ravel(), keys.ravel())
        return keys


@functools.cache
def index_of(words: Collection[str]) -> KeyIndex:
    """The keys of cells that hold these words."""
    encoded = [word.encode() for word in words]
    offsets = offsets_of(np.array([len(word) for word in encoded]))
    data = np.frombuffer(bytearray(b"".join(encoded)), np.uint8)
    return KeyIndex(Cells(data, offsets[:-1], offsets[1:]).keys())
