"""Read a block of delimited text whose columns are known to be mostly numbers."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rosenblatt.compiled.parsing import delimited as parser
from rosenblatt.compiled.parsing.numbers import Text
from rosenblatt.files.arrays import number_array
from rosenblatt.files.text import Block


def _copied_cells(text: Text, quote: int, spans: NDArray[np.uint32]) -> pa.Array:
    offsets = np.empty(len(spans) + 1, np.int32)
    cells = np.empty(int((spans[:, 1] - spans[:, 0]).sum()), np.uint8)
    parser.copy_cells(text, quote, spans, offsets, cells)
    return pa.StringArray.from_buffers(len(spans), pa.py_buffer(offsets), pa.py_buffer(cells))


def parse_with_numbers(
    block: Block, delimiter: str, quoting: bool, is_number: NDArray[np.bool_]
) -> list[pa.Array] | None:
    """The columns, or `None` if the rows are uneven. A number column that holds anything else comes as strings."""
    text = np.frombuffer(block.data, np.uint8)
    quote = ord('"') if quoting else parser.NO_QUOTE
    n_numbers = int(is_number.sum())
    slots = np.where(is_number, np.cumsum(is_number, dtype=np.int64) - 1, -np.cumsum(~is_number, dtype=np.int64))
    numbers, findings = np.empty((n_numbers, block.n_lines)), np.zeros(n_numbers, np.uint8)
    spans = np.empty((len(slots) - n_numbers, block.n_lines, 2), np.uint32)
    rows = parser.parse_cells(text, ord(delimiter), quote, slots, numbers, findings, spans)
    if rows == parser.UNEVEN:
        return None
    if (findings & parser.HAS_TEXT).any():
        stays_number = is_number.copy()
        stays_number[is_number] = findings & parser.HAS_TEXT == 0
        return parse_with_numbers(block, delimiter, quoting, stays_number)
    return [
        number_array(numbers[slot, :rows], bool(findings[slot]))
        if slot >= 0
        else _copied_cells(text, quote, spans[~slot, :rows])
        for slot in slots.tolist()
    ]
