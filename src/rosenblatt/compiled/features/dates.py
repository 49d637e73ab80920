"""Dates as people write them: "2024-02-01T09:30Z", "1/2/24 9:30 PM", "Thu, 1 Feb 2024", "2024年2月1日", "9:30"."""

import numpy as np

from rosenblatt.compiled.features.cells import (
    COLON,
    COMMA,
    MINUS,
    PLUS,
    POINT,
    SLASH,
    ZERO,
    byte_at,
    decode,
    is_digit,
    is_space,
)
from rosenblatt.compiled.jit import helper, kernel


def _packed(words: str) -> np.ndarray:
    return np.array([int.from_bytes(word.encode()) for word in words.split()])


# A word is known by its first three letters.
_MONTHS = _packed("jan feb mar apr may jun jul aug sep oct nov dec")
_FILLERS = _packed("t z utc gmt st nd rd th of at mon tue wed thu fri sat sun")
_AM, _PM = _packed("am pm")
_MONTH_LENGTHS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_YEAR_SIGN, _MONTH_SIGN, _DAY_SIGN, _HOUR_SIGN, _MINUTE_SIGN, _SECOND_SIGN = map(ord, "年月日时分秒")
_MARKS = (COLON, _YEAR_SIGN, _MONTH_SIGN, _DAY_SIGN, _HOUR_SIGN, _MINUTE_SIGN, _SECOND_SIGN)
_A, _P, _M = b"apm"


@helper
def _position(words: np.ndarray, word: int) -> int:
    """Counted from 1, with 0 for none."""
    for i in range(len(words)):
        if words[i] == word:
            return i + 1
    return 0


@helper
def _is_letter(byte: int) -> bool:
    return 0x61 <= byte | 0x20 <= 0x7A


@helper
def _parts_clock(point: int, bare_hour: bool) -> bool:
    return point == COLON or (bare_hour and point in (POINT, _HOUR_SIGN, _MINUTE_SIGN))


@helper
def _seconds(year: int, month: int, day: int) -> float:
    """Seconds from 1970 to the start of the day, or NaN if there is no such day."""
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if not (1 <= month <= 12 and 1 <= day <= _MONTH_LENGTHS[month - 1] + (leap and month == 2)):
        return np.nan
    # Years are counted from March, which puts the leap day last.
    year -= month < 3
    days = 365 * year + year // 4 - year // 100 + year // 400 + (153 * ((month + 9) % 12) + 2) // 5 + day
    return (days - 719_469) * 86_400.0


@helper
def _full_year(year: int, digits: int) -> int:
    return year if digits == 4 else year + (2000 if year < 69 else 1900)


@helper
def _read_date(data: np.ndarray, at: int, end: int) -> tuple[float, float]:
    """Seconds since 1970, read month first and day first."""
    nothing = np.nan, np.nan
    first = second = third = n_fields = first_digits = last_digits = named_month = 0
    hour = clock = n_clock = clock_digits = zone_sign = n_zone = half_day = before = 0
    dotted = bare_hour = in_date = False
    while at < end:
        point, after = decode(data, at, end)
        if is_digit(point):
            value, after = 0, at
            while after < end and is_digit(data[after]):
                value = min(value * 10 + byte_at(data, after) - ZERO, 99_999)
                after += 1
            digits = after - at
            has_date, in_date = n_fields + (named_month > 0) >= 3, False
            if zone_sign and not (n_zone and is_space(before)):  # The year may follow the zone.
                minutes = value // 100 * 60 + value % 100 if digits == 4 else value if n_zone else value * 60
                clock -= zone_sign * minutes * 60
                n_zone += 1
            elif n_clock == 0 and digits <= 2 and after < end and data[after] == COLON:
                hour, n_clock = value, 1
            elif n_clock == 0 and digits <= 2 and has_date and (is_space(before) or before == _DAY_SIGN):
                hour, n_clock, bare_hour = value, 1, True  # As in "9 PM", "9.30" and "9时30分".
            elif 1 <= n_clock <= 2 and value <= 60 and _parts_clock(before, bare_hour):
                clock += value * (60 if n_clock == 1 else 1)
                n_clock, clock_digits = n_clock + 1, digits
            elif n_clock == 3 and (before in (POINT, COMMA)):
                pass  # A fraction of a second.
            elif n_fields == 3 or digits == 3 or digits > 4:
                return nothing
            else:
                if n_fields == 0:
                    first, first_digits = value, digits
                elif n_fields == 1:
                    second = value
                else:
                    third = value
                n_fields, last_digits = n_fields + 1, digits
                in_date = n_fields + (named_month > 0) < 3
        elif point < 0x80 and _is_letter(point):
            word, after = 0, at
            while after < end and _is_letter(data[after]):
                if after - at < 3:
                    word = word << 8 | byte_at(data, after) | 0x20
                after += 1
            if word in (_A, _P) and after + 1 < end and data[after] == POINT and data[after + 1] | 0x20 == _M:
                word, after = word << 8 | _M, after + 2
            month = _position(_MONTHS, word)
            if month and not named_month:
                named_month = month
            elif word in (_AM, _PM):
                half_day = 1 if word == _AM else 2
            elif not _position(_FILLERS, word):
                return nothing
        elif n_clock >= 2 and point in (PLUS, MINUS) and not in_date:
            zone_sign = 1 if point == PLUS else -1
        elif point == POINT:
            dotted = dotted or n_clock == 0
        elif not (is_space(point) or COMMA <= point <= SLASH or point in _MARKS):
            return nothing
        before, at = point, after

    if bare_hour and n_clock == 1 and not half_day and before != _HOUR_SIGN:
        return nothing
    year_first = first_digits == 4
    # "1.2.10" is more often a version than a date.
    short_year = last_digits == 2 and not (dotted and first_digits == 1)
    only_time = n_fields == named_month == 0 and clock_digits == 2 and not zone_sign
    if hour > 24 or not (only_time or year_first or last_digits == 4 or short_year):
        return nothing
    clock += 3600 * (hour % 12 + 12 * (half_day - 1) if half_day else hour)
    if only_time:
        moment = float(clock)
    elif named_month and n_fields == 2:
        year, day = (first, second) if year_first else (_full_year(second, last_digits), first)
        moment = _seconds(year, named_month, day) + clock
    elif named_month and n_fields == 1 and year_first:
        moment = _seconds(first, named_month, 1) + clock
    elif not named_month and year_first and (n_fields == 3 or (n_fields == 2 and last_digits == 2 and not dotted)):
        moment = _seconds(first, second, third if n_fields == 3 else 1) + clock
    elif not named_month and n_fields == 3:
        year = _full_year(third, last_digits)
        return _seconds(year, first, second) + clock, _seconds(year, second, first) + clock
    else:
        return nothing
    return moment, moment


@kernel
def read_dates(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, readings: np.ndarray) -> None:
    """Read each cell month first, into `readings[0]`, and day first, into `readings[1]`."""
    for cell in range(len(starts)):
        readings[0, cell], readings[1, cell] = _read_date(data, starts[cell], ends[cell])
