"""Parse lines of svmlight text: `[label] [qid:n] index:value ... [# comment]`.

The text must end with a line break. Every scan stops at one, so none needs a test for the end of the text.
Positions are unsigned, which spares each load Numba's test for a negative index.
"""

import numpy as np
from numpy.typing import NDArray

from rosenblatt.compiled.jit import helper, kernel

PARSED, BAD_LABEL, BAD_PAIR, BAD_VALUE, INDEX_TOO_LARGE, VALUE_TOO_LARGE = range(6)

_TAB, _LF, _CR, _SPACE, _HASH, _PLUS, _MINUS, _POINT, _COLON = b"\t\n\r #+-.:"
_D, _E, _I, _Q = b"deiq"
_LOWER_CASE = 0x20
_ONE, _TEN, _ZERO_DIGIT = np.uint64(1), np.uint64(10), np.uint64(ord("0"))
_FULL_MANTISSA = np.uint64(10**17)  # One more digit still fits 63 bits; float64 cannot hold later ones.
_MAX_POWER = 308
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_MAX_POWER + 1)])

Text = NDArray[np.uint8]


@helper
def _digit(text: Text, at: np.uint64) -> np.uint64:
    """The digit's value, or 10 and more for any other byte."""
    return np.uint64(text[at]) - _ZERO_DIGIT


@helper
def _is_blank(byte: int) -> bool:
    return byte == _SPACE or byte == _TAB


@helper
def _is_line_break(byte: int) -> bool:
    return byte == _LF or byte == _CR


@helper
def _ends_word(byte: int) -> bool:
    return _is_blank(byte) or _is_line_break(byte) or byte == _HASH


@helper
def _skip_blanks(text: Text, at: np.uint64) -> np.uint64:
    while _is_blank(text[at]):
        at += _ONE
    return at


@helper
def _read_sign(text: Text, at: np.uint64) -> tuple[int, np.uint64]:
    # No branch: signs are as good as random, and a wrong prediction costs as much as the rest of the number.
    negative = text[at] == _MINUS
    return 1 - 2 * negative, at + np.uint64(negative | (text[at] == _PLUS))


@helper
def _read_whole(text: Text, at: np.uint64) -> tuple[np.uint64, int, np.uint64]:
    """Read digits. Return their leading part, how many more followed, and the position after them."""
    whole, dropped = np.uint64(0), 0
    while _digit(text, at) < _TEN:
        if whole < _FULL_MANTISSA:
            whole = whole * _TEN + _digit(text, at)
        else:
            dropped += 1
        at += _ONE
    return whole, dropped, at


@helper
def _read_number(text: Text, at: np.uint64) -> tuple[float, np.uint64]:
    """Read a word as a decimal number, NaN if it is none. Return it and the position after it."""
    sign, start = _read_sign(text, at)
    mantissa, power, at = _read_whole(text, start)
    if text[at] == _POINT:
        at += _ONE
        start += _ONE
        while _digit(text, at) < _TEN:
            if mantissa < _FULL_MANTISSA:
                mantissa = mantissa * _TEN + _digit(text, at)
                power -= 1
            at += _ONE
    if at == start:
        return np.nan, at
    if text[at] != _SPACE:
        if text[at] | _LOWER_CASE == _E:
            exponent_sign, start = _read_sign(text, at + _ONE)
            exponent, _, at = _read_whole(text, start)
            if at == start:
                return np.nan, at
            power += exponent_sign * int(np.int64(exponent))
        if not _ends_word(text[at]):
            return np.nan, at
    signed = float(sign * np.int64(mantissa))
    if power <= 0:
        return (signed / _POWERS_OF_TEN[np.uint64(-power)] if power >= -_MAX_POWER else 0.0), at
    return signed * _POWERS_OF_TEN[min(power, _MAX_POWER)] * (1.0 if power <= _MAX_POWER else 10.0), at


@helper
def _skip_query_id(text: Text, at: np.uint64) -> np.uint64:
    if text[at] == _Q and text[at + _ONE] == _I and text[at + np.uint64(2)] == _D:  # noqa: SIM102
        if text[at + np.uint64(3)] == _COLON:
            while not _ends_word(text[at]):
                at += _ONE
    return _skip_blanks(text, at)


@helper
def _word_has_colon(text: Text, at: np.uint64) -> bool:
    while not _ends_word(text[at]) and text[at] != _COLON:
        at += _ONE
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
        if _is_line_break(text[at]):
            empty_lines += 1
        elif text[at] != _HASH:
            label = np.nan
            if not _word_has_colon(text, at):
                word = at
                label, at = _read_number(text, at)
                if not np.isfinite(label):
                    return BAD_LABEL, line, int(np.int64(word))
            at = _skip_query_id(text, _skip_blanks(text, at))
            while _digit(text, at) < _TEN:
                word = at
                index, _, at = _read_whole(text, at)
                if text[at] != _COLON:
                    return BAD_PAIR, line, int(np.int64(word))
                if index > np.uint64(max_index):
                    return INDEX_TOO_LARGE, line, int(np.int64(word))
                number, at = _read_number(text, at + _ONE)
                value = np.float32(number)
                if not np.isfinite(value):
                    return (BAD_VALUE if np.isnan(value) else VALUE_TOO_LARGE), line, int(np.int64(word))
                indices[pairs] = index
                values[pairs] = value
                pairs += _ONE
                at = _skip_blanks(text, at)
            if not _ends_word(text[at]):
                return BAD_PAIR, line, int(np.int64(at))
            labels[rows] = label + 0.0  # -0 and 0 are one label.
            lines[rows] = line
            rows += 1
            indptr[rows] = pairs
        while not _is_line_break(text[at]):
            at += _ONE
        at += _ONE
        if text[at - _ONE] == _CR and at < np.uint64(len(text)) and text[at] == _LF:
            at += _ONE
        line += 1
    return PARSED, rows, empty_lines
