"""Read decimal numbers from text.

The text must end with a line break. Every scan stops at one, so none needs a test for the end of the text.
Positions are unsigned, which spares each load Numba's test for a negative index.
"""

import numpy as np
from numpy.typing import NDArray

from rosenblatt.compiled.jit import helper
from rosenblatt.compiled.powers import FULL_MANTISSA, times_power_of_ten

Text = NDArray[np.uint8]

ONE = np.uint64(1)
_LF, _CR, _PLUS, _MINUS, _POINT, _E = b"\n\r+-.e"
_LOWER_CASE = 0x20
_TEN, _ZERO_DIGIT = np.uint64(10), np.uint64(ord("0"))
_FULL_MANTISSA = np.uint64(FULL_MANTISSA)


@helper
def is_line_break(byte: int) -> bool:
    return (byte == _LF) | (byte == _CR)


@helper
def after_line_break(text: Text, at: np.uint64) -> np.uint64:
    after = at + ONE
    return after + np.uint64(text[at] == _CR and after < np.uint64(len(text)) and text[after] == _LF)


@helper
def _digit(text: Text, at: np.uint64) -> np.uint64:
    return np.uint64(text[at]) - _ZERO_DIGIT


@helper
def is_digit(text: Text, at: np.uint64) -> bool:
    return bool(_digit(text, at) < _TEN)


@helper
def _read_sign(text: Text, at: np.uint64) -> tuple[int, np.uint64]:
    # No branch: signs are as good as random, and a wrong prediction costs as much as the rest of the number.
    negative = text[at] == _MINUS
    return 1 - 2 * negative, at + np.uint64(negative | (text[at] == _PLUS))


@helper
def read_whole(text: Text, at: np.uint64) -> tuple[np.uint64, int, np.uint64]:
    """Read digits. Return their leading part, how many more followed, and the position after them."""
    whole, dropped = np.uint64(0), 0
    while is_digit(text, at):
        if whole < _FULL_MANTISSA:
            whole = whole * _TEN + _digit(text, at)
        else:
            dropped += 1
        at += ONE
    return whole, dropped, at


@helper
def read_number(text: Text, at: np.uint64) -> tuple[float, np.uint64]:
    """Return the number, NaN if none begins here, and the position after it.

    It is the nearest float64 for up to 15 digits and powers of ten up to 22, and within two steps of it beyond.
    """
    sign, start = _read_sign(text, at)
    mantissa, power, at = read_whole(text, start)
    if text[at] == _POINT:
        at += ONE
        start += ONE
        while is_digit(text, at):
            if mantissa < _FULL_MANTISSA:
                mantissa = mantissa * _TEN + _digit(text, at)
                power -= 1
            at += ONE
    if at == start:
        return np.nan, at
    if text[at] | _LOWER_CASE == _E:
        exponent_sign, start = _read_sign(text, at + ONE)
        exponent, _, at = read_whole(text, start)
        if at == start:
            return np.nan, at
        power += exponent_sign * int(np.int64(exponent))
    return times_power_of_ten(float(sign * np.int64(mantissa)), power), at
