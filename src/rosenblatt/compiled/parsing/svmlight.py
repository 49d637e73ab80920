"""Parse lines of svmlight text: `[label] [qid:n] index:value ... [# comment]`.

The text must end with a line break.
"""

import numpy as np
from numpy.typing import NDArray

from rosenblatt.compiled.jit import helper, kernel
from rosenblatt.compiled.parsing.numbers import (
    ONE,
    Text,
    after_line_break,
    is_digit,
    is_line_break,
    read_number,
    read_whole,
)

PARSED, BAD_LABEL, BAD_PAIR, BAD_VALUE, INDEX_TOO_LARGE, VALUE_TOO_LARGE = range(6)

_TAB, _SPACE, _HASH, _COLON = b"\t #:"
_D, _I, _Q = b"diq"


@helper
def _is_blank(byte: int) -> bool:
    return (byte == _SPACE) | (byte == _TAB)


@helper
def _ends_word(byte: int) -> bool:
    return _is_blank(byte) or is_line_break(byte) or byte == _HASH


@helper
def _skip_blanks(text: Text, at: np.uint64) -> np.uint64:
    while _is_blank(text[at]):
        at += ONE
    return at


@helper
def _read_number_word(text: Text, at: np.uint64) -> tuple[float, np.uint64]:
    number, at = read_number(text, at)
    return (number if _ends_word(text[at]) else np.nan), at


@helper
def _skip_query_id(text: Text, at: np.uint64) -> np.uint64:
    if text[at] == _Q and text[at + ONE] == _I and text[at + np.uint64(2)] == _D:  # noqa: SIM102
        if text[at + np.uint64(3)] == _COLON:
            while not _ends_word(text[at]):
                at += ONE
    return _skip_blanks(text, at)


@helper
def _word_has_colon(text: Text, at: np.uint64) -> bool:
    while not _ends_word(text[at]) and text[at] != _COLON:
        at += ONE
    return bool(text[at] == _COLON)


@kernel
def parse_rows(
    text: Text,
    max_index: int,
    labels: NDArray[np.float64],
    lines: NDArray[np.int32],
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    values: NDArray[np.float32],
) -> tuple[int, int, int]:
    """Fill the arrays, which have room for a row per line and a pair per colon.

    Return `(PARSED, rows, empty lines)`, or `(fault, line, position of the word)`. Lines count from 0.
    """
    at, pairs = np.uint64(0), np.uint64(0)
    rows = line = empty_lines = 0
    indptr[0] = 0
    while at < np.uint64(len(text)):
        at = _skip_blanks(text, at)
        if is_line_break(text[at]):
            empty_lines += 1
        elif text[at] != _HASH:
            label = np.nan
            if not _word_has_colon(text, at):
                word = at
                label, at = _read_number_word(text, at)
                if not np.isfinite(label):
                    return BAD_LABEL, line, int(np.int64(word))
            at = _skip_query_id(text, _skip_blanks(text, at))
            while is_digit(text, at):
                word = at
                index, _, at = read_whole(text, at)
                if text[at] != _COLON:
                    return BAD_PAIR, line, int(np.int64(word))
                if index > np.uint64(max_index):
                    return INDEX_TOO_LARGE, line, int(np.int64(word))
                number, at = _read_number_word(text, at + ONE)
                value = np.float32(number)
                if not np.isfinite(value):
                    return (BAD_VALUE if np.isnan(value) else VALUE_TOO_LARGE), line, int(np.int64(word))
                indices[pairs] = index
                values[pairs] = value
                pairs += ONE
                at = _skip_blanks(text, at)
            if not _ends_word(text[at]):
                return BAD_PAIR, line, int(np.int64(at))
            labels[rows] = label + 0.0  # -0 and 0 are one label.
            lines[rows] = line
            rows += 1
            indptr[rows] = pairs
        while not is_line_break(text[at]):
            at += ONE
        at = after_line_break(text, at)
        line += 1
    return PARSED, rows, empty_lines
