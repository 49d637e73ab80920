"""Arrow arrays made from buffers, because `pyarrow.array` and `pyarrow.scalar` import pandas."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa


def string_array(cells: Sequence[str]) -> pa.Array:
    encoded = [cell.encode("utf-8", "replace") for cell in cells]
    offsets = np.zeros(len(cells) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(cells)), out=offsets[1:])
    return pa.StringArray.from_buffers(len(cells), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def number_array(numbers: np.ndarray, nan_is_null: bool = False) -> pa.Array:
    """The numbers in row order."""
    valid = pa.py_buffer(np.packbits(~np.isnan(numbers), bitorder="little")) if nan_is_null else None
    values = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), numbers.size, [valid, values])
