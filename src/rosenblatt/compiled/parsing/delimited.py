"""Parse rows of delimited text whose columns are mostly numbers, several times faster than pyarrow does.

The text ends with a line break, and any quotes enclose whole cells or stand doubled within them.
"""

import numpy as np
from numpy.typing import NDArray

from rosenblatt.compiled.jit import helper, kernel
from rosenblatt.compiled.parsing.numbers import ONE, Text, after_line_break, is_line_break, read_number

UNEVEN = -1
HAS_EMPTY_CELLS, HAS_TEXT = 1, 2
NO_QUOTE = 256
_SPACE = ord(" ")


@helper
def _ends_cell(byte: int, delimiter: int) -> bool:
    return byte == delimiter or is_line_break(byte)


@helper
def _end_of_cell(text: Text, at: np.uint64, delimiter: int, quote: int) -> np.uint64:
    quoted = False
    while (quoted and at + ONE < np.uint64(len(text))) or not _ends_cell(text[at], delimiter):
        quoted ^= text[at] == quote
        at += ONE
    return at


@helper
def _skip_padding(text: Text, at: np.uint64, delimiter: int) -> np.uint64:
    while text[at] == _SPACE and delimiter != _SPACE:
        at += ONE
    return at


@helper
def _read_wrapped_number(text: Text, at: np.uint64, delimiter: int, quote: int) -> tuple[float, int, np.uint64]:
    """Read a cell that is not a bare number. Return its value, what was found instead, and the cell's end."""
    quotes = np.uint64(text[at] == quote)
    start = _skip_padding(text, at + quotes, delimiter)
    number, after = read_number(text, start)
    is_empty = after == start
    after = _skip_padding(text, after, delimiter)
    is_closed = not quotes or text[after] == quote
    if is_closed and _ends_cell(text[after + quotes], delimiter) and (is_empty or np.isfinite(number)):
        return number, HAS_EMPTY_CELLS * is_empty, after + quotes
    return np.nan, HAS_TEXT, _end_of_cell(text, at, delimiter, quote)


@kernel
def parse_cells(
    text: Text,
    delimiter: int,
    quote: int,
    slots: NDArray[np.int64],
    numbers: NDArray[np.float64],
    findings: NDArray[np.uint8],
    spans: NDArray[np.uint32],
) -> int:
    """Return the number of rows, or `UNEVEN` if a row has another width than `slots` or there is no room for it.

    A column whose slot is 0 or more goes to `numbers[slot]`, with what else it holds noted in `findings[slot]`.
    Of any other column, `spans[~slot]` gets where each cell starts and ends.
    """
    at, row = np.uint64(0), np.uint64(0)
    last_column = len(slots) - 1
    while at < np.uint64(len(text)):
        if row == np.uint64(numbers.shape[1]):
            return UNEVEN
        for column in range(len(slots)):
            slot = slots[np.uint64(column)]
            if slot >= 0:
                number, end = read_number(text, at)
                if not (_ends_cell(text[end], delimiter) and np.isfinite(number)):
                    number, finding, end = _read_wrapped_number(text, at, delimiter, quote)
                    findings[slot] |= finding
                numbers[np.uint64(slot), row] = number
            else:
                end = _end_of_cell(text, at, delimiter, quote)
                spans[~slot, row, 0], spans[~slot, row, 1] = at, end
            if (text[end] == delimiter) == (column == last_column):
                return UNEVEN
            at = end + ONE
        at = after_line_break(text, at - ONE)
        row += ONE
    return int(np.int64(row))


@kernel
def copy_cells(text: Text, quote: int, spans: NDArray[np.uint32], offsets: NDArray[np.int32], cells: Text) -> None:
    """Write one column's cells, without their quoting, as the two buffers of an Arrow string array."""
    written = np.uint64(0)
    offsets[0] = 0
    for row in range(len(spans)):
        at, end = np.uint64(spans[row, 0]), np.uint64(spans[row, 1])
        if text[at] == quote:
            at, end = at + ONE, end - ONE
        while at < end:
            cells[written] = text[at]
            written += ONE
            at += ONE + np.uint64(text[at] == quote)
        offsets[row + 1] = written
