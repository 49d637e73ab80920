"""From the category and text cells of a batch to one list of keys for each row."""

import math

import numpy as np

from rosenblatt.compiled.features.cells import GOLDEN, cell_key, decode, end_of_value, is_digit, mix
from rosenblatt.compiled.features.lookup import find_slot, home_slot, next_slot
from rosenblatt.compiled.jit import helper, kernel

# How a column is split: into words, as one category a cell, or the same but skipping missing cells.
WORDS, CATEGORY, PRESENT_CATEGORY = range(3)
# What a character is. A table entry is `folded code point << 2 | kind`.
GAP, LETTER, UNSPACED, SYMBOL = range(4)

# A run of digits also counts as its shape, "#####", since one phone number or price is seldom seen twice.
LONGEST_SHAPE = 16
SHAPE_SIGN = ord("#")
_SHORTEST_SHAPE = 3
LONGEST_CODE = 2  # One or two letters often mean something by their case: a and A, or the genotypes aa, Aa and AA.
_SHARP_S, _S = ord("ß"), ord("s")


@helper
def _classify(characters: np.ndarray, point: int) -> tuple[int, int]:
    if point < len(characters):
        entry = int(characters[np.uint64(point)])
        return entry >> 2, entry & 3
    return point, UNSPACED if 0x20000 <= point < 0x40000 else SYMBOL


@helper
def _caseless_key(data: np.ndarray, at: int, end: int, characters: np.ndarray) -> tuple[np.uint64, int]:
    """The key of a cell in lower case, and its number of characters."""
    key, length = GOLDEN, 0
    end = end_of_value(data, at, end)
    while at < end:
        point, at = decode(data, at, end)
        point = _classify(characters, point)[0]
        key = mix(mix(key, _S), _S) if point == _SHARP_S else mix(key, point)
        length += 1
    return key, length


@helper
def _count(
    key: np.uint64,
    start: int,
    end: int,
    seen: np.ndarray,
    first: int,
    size: int,
    keys: np.ndarray,
    values: np.ndarray,
    spans: np.ndarray,
) -> int:
    """Count a token of the cell whose tokens are `first:size`. Entries of `seen` below `first` are stale."""
    slot = home_slot(key, len(seen))
    while seen[slot] >= first:
        if keys[seen[slot]] == key:
            values[seen[slot]] += 1
            return size
        slot = next_slot(slot, len(seen))
    seen[slot] = size
    keys[size], values[size], spans[size, 0], spans[size, 1] = key, 1, start, end
    return size + 1


@helper
def _split_words(
    data: np.ndarray,
    at: int,
    end: int,
    salt: np.uint64,
    characters: np.ndarray,
    seen: np.ndarray,
    size: int,
    keys: np.ndarray,
    values: np.ndarray,
    spans: np.ndarray,
) -> int:
    first = size
    previous_key, previous_start = salt, -1
    while at < end:
        start = at
        point, at = decode(data, at, end)
        point, kind = _classify(characters, point)
        if kind == GAP:
            previous_start = -1
            continue
        key = mix(salt, point)
        # Each character makes at most one token beyond its own: a shape, or a pair with the one before.
        extra_key, extra_start, extra_end = salt, -1, at
        if kind == LETTER:
            digits = int(is_digit(point))
            while at < end:
                point, after = decode(data, at, end)
                point, next_kind = _classify(characters, point)
                if next_kind != LETTER:
                    break
                key, at = mix(key, point), after
                digits += is_digit(point)
            if digits >= _SHORTEST_SHAPE:
                digits = min(digits, LONGEST_SHAPE)
                extra_key, extra_start, extra_end = mix(~salt, digits), len(data) - digits, len(data)
        elif kind == UNSPACED:
            extra_key, extra_start = mix(previous_key, point), previous_start
        previous_key, previous_start = key, start if kind == UNSPACED else -1
        size = _count(key, start, at, seen, first, size, keys, values, spans)
        if extra_start >= 0:
            size = _count(extra_key, extra_start, extra_end, seen, first, size, keys, values, spans)
    for token in range(first, size):
        if values[token] > 1:
            values[token] = 1 + math.log(values[token])
    return size


@kernel
def measure_prose(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, characters: np.ndarray, measures: np.ndarray
) -> None:
    """Write each cell's words into `measures[0]`, and into `measures[1]` its pieces, which signs also part.

    Two characters of a script without spaces count as one word.
    """
    for cell in range(len(starts)):
        at, words, pieces, before = starts[cell], 0.0, 0.0, GAP
        while at < ends[cell]:
            point, at = decode(data, at, ends[cell])
            kind = _classify(characters, point)[1]
            words += 0.5 if kind == UNSPACED else 1.0 if kind != GAP and before == GAP else 0.0
            pieces += kind == LETTER and before != LETTER
            before = kind
        measures[0, cell], measures[1, cell] = words, pieces


@kernel
def split_cells(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    columns: np.ndarray,
    modes: np.ndarray,
    characters: np.ndarray,
    missing_slots: np.ndarray,
    missing_keys: np.ndarray,
    short_words: np.ndarray,
    seen: np.ndarray,
    indptr: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
    spans: np.ndarray,
) -> None:
    """List each row's distinct tokens, column by column, with the value 1 + log(count).

    `starts` and `ends` are columns by rows, and `data` ends in `LONGEST_SHAPE` shape signs. `spans` gets the
    start and end in `data` of each token's spelling, and its column. A cell makes at most one token for each
    byte, or one if it is empty. `seen` is all -1, with a power-of-two length of twice the longest text or more.
    A category's letter case counts only if it is a short code, and none of the keys `short_words`.
    """
    size = 0
    for row in range(starts.shape[1]):
        for i in range(len(columns)):
            start, end, first = starts[i, row], ends[i, row], size
            salt = mix(GOLDEN, columns[i])
            if modes[i] == WORDS:
                n_slots = 2
                while n_slots < 2 * (end - start):
                    n_slots *= 2
                size = _split_words(data, start, end, salt, characters, seen[:n_slots], size, keys, values, spans)
            else:
                key = cell_key(data, start, end)
                if missing_slots[find_slot(missing_slots, missing_keys, key)] >= 0:
                    if modes[i] == PRESENT_CATEGORY:
                        continue
                    key, end = GOLDEN, start
                caseless, length = _caseless_key(data, start, end, characters)
                is_word = length > LONGEST_CODE
                for word in range(len(short_words)):
                    is_word |= caseless == short_words[word]
                key = caseless if is_word else key
                keys[size], values[size], spans[size, 0], spans[size, 1] = mix(key ^ salt, 0), 1, start, end
                size += 1
            for token in range(first, size):
                spans[token, 2] = columns[i]
        indptr[row + 1] = size
