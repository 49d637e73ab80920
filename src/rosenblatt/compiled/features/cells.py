"""Characters, trimming and keys. A cell is `data[start:end]`, in UTF-8; a key is a 64-bit hash of it."""

import numpy as np

from rosenblatt.compiled.jit import helper, kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
PLUS, COMMA, MINUS, POINT, SLASH, ZERO, COLON = b"+,-./0:"


@helper
def byte_at(data: np.ndarray, at: int) -> int:
    """Widened, since Numba's `int` keeps a byte a byte. The unsigned index skips the check for wrap-around."""
    return int(np.int64(data[np.uint64(at)]))


@helper
def decode(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """The code point at `at`, and where the next one starts."""
    lead = byte_at(data, at)
    if lead < 0xC0:
        return lead, at + 1
    width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    after = min(at + width, end)
    point = lead & (0x7F >> width)
    for i in range(at + 1, after):
        point = point << 6 | (byte_at(data, i) & 0x3F)
    return point, after


@helper
def is_space(point: int) -> bool:
    return point <= 0x20 or point == 0xA0 or point == 0x202F or point == 0x3000


@helper
def is_digit(point: int) -> bool:
    return ZERO <= point <= ZERO + 9


@helper
def mix(key: np.uint64, value: int) -> np.uint64:
    """Extend a key by one character. Model files hold keys, so this must never change."""
    key = (key ^ np.uint64(value + 1)) * GOLDEN
    return key ^ (key >> np.uint64(32))


@helper
def end_of_value(data: np.ndarray, start: int, end: int) -> int:
    """Where "7" ends in "7.0": one missing cell makes pandas write integers so."""
    if end - start > 2 and data[end - 1] == ZERO and data[end - 2] == POINT and is_digit(data[end - 3]):
        return end - 2
    return end


@helper
def cell_key(data: np.ndarray, start: int, end: int) -> np.uint64:
    key = GOLDEN
    for at in range(start, end_of_value(data, start, end)):
        key = mix(key, byte_at(data, at))
    return key


@kernel
def trim(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
    """Move each cell's bounds past the spaces around it."""
    for cell in range(len(starts)):
        start, end = starts[cell], ends[cell]
        while start < end:
            point, after = decode(data, start, end)
            if not is_space(point):
                break
            start = after
        while start < end:
            last = end - 1
            while last > start and data[last] & 0xC0 == 0x80:
                last -= 1
            if not is_space(decode(data, last, end)[0]):
                break
            end = last
        starts[cell], ends[cell] = start, end


@kernel
def key_cells(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, keys: np.ndarray) -> None:
    for cell in range(len(starts)):
        keys[cell] = cell_key(data, starts[cell], ends[cell])
