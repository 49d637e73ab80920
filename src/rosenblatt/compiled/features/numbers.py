"""Numbers as people write them: "1,234.5", "1.234,5", "-$3", "$(12)", "2.50-", "45 %", "1e-3"."""

import numpy as np

from rosenblatt.compiled.features.cells import (
    COMMA,
    MINUS,
    PLUS,
    POINT,
    ZERO,
    byte_at,
    decode,
    is_digit,
    is_space,
)
from rosenblatt.compiled.jit import helper, kernel
from rosenblatt.compiled.powers import FULL_MANTISSA, times_power_of_ten

_OPEN, _CLOSE, _PERCENT, _DOLLAR, _APOSTROPHE, _E = b"()%$'e"
_MINUS_SIGN, _EN_DASH, _CURLY_APOSTROPHE, _THIN_SPACE = map(ord, "−–’\u2009")


@helper
def _is_padding(point: int) -> bool:
    """A space or a currency sign."""
    currency = point == _DOLLAR or 0xA2 <= point <= 0xA5 or 0x20A0 <= point <= 0x20BF or point == 0xFFE5
    return currency or is_space(point)


@helper
def _parts_groups(point: int) -> bool:
    return point in (COMMA, POINT, _APOSTROPHE, _CURLY_APOSTROPHE, _THIN_SPACE) or is_space(point)


@helper
def _decode_narrow(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """Chinese and Japanese keyboards type full-width digits and signs, which are ASCII moved up."""
    point, after = decode(data, at, end)
    return point - 0xFEE0 if 0xFF01 <= point <= 0xFF5E else point, after


@helper
def _read_number(data: np.ndarray, at: int, end: int, decimal_mark: int) -> float:
    """The cell's value, or NaN if it is no number with this decimal mark."""
    negative = signed = False
    while at < end:
        point, after = _decode_narrow(data, at, end)
        if not signed and point in (PLUS, MINUS, _MINUS_SIGN, _EN_DASH):
            signed, negative = True, point != PLUS
        elif not signed and point == _OPEN and data[end - 1] == _CLOSE:
            signed, negative, end = True, True, end - 1
        elif not _is_padding(point):
            break
        at = after

    mantissa = power = digits = run = 0
    grouped = fraction = False
    while at < end:
        point, after = _decode_narrow(data, at, end)
        if is_digit(point):
            if mantissa < FULL_MANTISSA:
                mantissa = mantissa * 10 + point - ZERO
                power -= fraction
            elif not fraction:
                power += 1
            digits += 1
            run += 1
        elif fraction:
            break
        elif point == decimal_mark:
            if grouped and run != 3:
                return np.nan
            fraction = True
        elif _parts_groups(point) and after < end and is_digit(data[after]):
            # Indian grouping, 12,34,567, has pairs before its last three digits.
            if mantissa == 0 or run > 3 or (grouped and run < (2 if point == COMMA else 3)):
                return np.nan
            grouped, run = True, 0
        else:
            break
        at = after
    if digits == 0 or (grouped and not fraction and run != 3):
        return np.nan

    if at + 1 < end and data[at] | 0x20 == _E:
        sign = -1 if data[at + 1] == MINUS else 1
        at += 2 if data[at + 1] == MINUS or data[at + 1] == PLUS else 1
        if at == end or not is_digit(data[at]):
            return np.nan
        exponent = 0
        while at < end and is_digit(data[at]):
            exponent = min(exponent * 10 + byte_at(data, at) - ZERO, 9999)
            at += 1
        power += sign * exponent
    while at < end:
        point, at = _decode_narrow(data, at, end)
        if point == _PERCENT and at == end:
            power -= 2
        elif point == MINUS and not signed and (fraction or grouped):  # As ledgers write it. A bare "2-" is a grade.
            signed = negative = True
        elif not _is_padding(point):
            return np.nan

    value = times_power_of_ten(float(mantissa), power)
    if value == np.inf:
        return np.nan
    return -value if negative else value


@kernel
def read_numbers(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, readings: np.ndarray) -> None:
    """Read each cell with a decimal point, into `readings[0]`, and with a decimal comma, into `readings[1]`."""
    for cell in range(len(starts)):
        for way in range(2):
            readings[way, cell] = _read_number(data, starts[cell], ends[cell], COMMA if way else POINT)
