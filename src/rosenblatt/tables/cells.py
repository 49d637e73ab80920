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
from rosenblatt.files.arrays import number_array
from rosenblatt.tables.keys import KeyIndex, offsets_of

_STRING, _FLOAT = pa.string(), pa.float64()
_NO_BREAK_SPACE = "\xa0"
# How accents, Hangul vowels and the voicing marks of kana begin in UTF-8. Normalising all text would be slow.
_COMBINING_STARTS = (b"\xcc", b"\xcd", b"\xe1\x85", b"\xe3\x82\x99", b"\xe3\x82\x9a")
_TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def holds_numbers(kind: pa.DataType) -> bool:
    types = pa.types
    plain = types.is_floating(kind) or types.is_integer(kind) or types.is_decimal(kind)
    return bool(plain or types.is_boolean(kind) or types.is_duration(kind) or types.is_null(kind))


def holds_dates(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def holds_text(kind: pa.DataType) -> bool:
    """Whether `as_text` is the way to read a column. It takes in times of day, and categories of plain values."""
    types = pa.types
    if types.is_dictionary(kind):
        return any(holds(kind.value_type) for holds in (holds_text, holds_numbers, holds_dates))
    text = types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind)
    return bool(text or types.is_time(kind))


def _values(array: pa.Array, dtype: type, extra: int = 0) -> np.ndarray:
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array) + extra)[array.offset :]


def _nulls(array: pa.Array) -> np.ndarray:
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)] == 0


def typed_numbers(arrays: Sequence[pa.Array]) -> np.ndarray:
    """Columns by rows, as float64 with NaN for null. Dates and durations become seconds."""
    joined = pa.concat_arrays(list(map(_as_floats, arrays)))
    numbers = _values(joined, np.float64).copy()
    if joined.null_count:
        numbers[_nulls(joined)] = np.nan
    return numbers.reshape(len(arrays), -1)


def _as_floats(array: pa.Array) -> pa.Array:
    if array.type == _FLOAT:
        return array
    if pa.types.is_date(array.type):
        array = array.cast(pa.timestamp("ms"))
    if not pa.types.is_temporal(array.type):
        return array.cast(_FLOAT, safe=False)
    seconds = typed_numbers([array.view(pa.int64())]) / _TICKS_PER_SECOND[array.type.unit]
    return number_array(seconds)


def distinct_cells(array: pa.Array) -> tuple[list[str | None], np.ndarray]:
    """A column's different values as untrimmed text, and which of them each row has."""
    cells = Cells.of([array], trimmed=False)
    keys = cells.keys()[0] + (cells.ends - cells.starts)[0].astype(np.uint64)  # This keeps "1" and "1.0" apart.
    if array.null_count:
        keys[_nulls(as_text(array))] = 0
    index = KeyIndex()
    choices = index.add(keys)
    examples = np.empty(len(index), np.int64)
    examples[choices] = np.arange(len(choices))
    return [cells.text(0, row) if keys[row] else None for row in examples.tolist()], choices


def as_text(array: pa.Array) -> pa.Array:
    if array.type == _STRING:
        return array
    if pa.types.is_dictionary(array.type):
        return array.dictionary.cast(pa.large_string()).take(array.indices)
    return array.cast(pa.large_string())


def _joined(texts: list[pa.Array]) -> pa.Array:
    try:
        return pa.concat_arrays(texts)
    except pa.ArrowInvalid:  # The types differ, or 32-bit offsets cannot span them all.
        return pa.concat_arrays([text.cast(pa.large_string()) for text in texts])


def _composed(texts: pa.Array) -> pa.Array:
    """One spelling for text that looks the same: accents joined to their letters, and plain for no-break spaces."""
    data = np.frombuffer(texts.buffers()[2] or b"", np.uint8)
    if data.max(initial=0) < 0x80:
        return texts
    import pyarrow.compute as pc

    written = data.tobytes()
    if _NO_BREAK_SPACE.encode() in written:
        texts = pc.replace_substring(texts, _NO_BREAK_SPACE, " ")
    return pc.utf8_normalize(texts, "NFC") if any(start in written for start in _COMBINING_STARTS) else texts


class Cells(NamedTuple):
    """Text cells. The cell of a column and row is `data[starts[column, row]:ends[column, row]]`."""

    data: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, arrays: Sequence[pa.Array], *, trimmed: bool = True, suffix: bytes = b"") -> Cells:
        """The cells of columns of any type that can be written as text. A null is an empty cell."""
        joined = _joined(list(map(as_text, arrays)))
        if trimmed:
            joined = _composed(joined)
        offsets = _values(joined, np.int32 if joined.type == _STRING else np.int64, extra=1)
        starts, ends = (part.astype(np.int64).reshape(len(arrays), -1) for part in (offsets[:-1], offsets[1:]))
        if joined.null_count:
            np.copyto(ends, starts, where=_nulls(joined).reshape(ends.shape))
        data = np.concatenate([np.frombuffer(part, np.uint8) for part in (joined.buffers()[2] or b"", suffix)])
        if trimmed:
            trim(data, starts.ravel(), ends.ravel())
        return cls(data, starts, ends)

    @classmethod
    def of_words(cls, words: Collection[str]) -> Cells:
        """A column for each word, in one row."""
        encoded = [word.encode() for word in words]
        offsets = offsets_of(np.array([len(word) for word in encoded], np.int64)).reshape(-1, 1)
        return cls(np.frombuffer(bytearray(b"".join(encoded)), np.uint8), offsets[:-1], offsets[1:])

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
    return KeyIndex(Cells.of_words(words).keys().ravel())
