"""Categories and words as keys."""

import functools
import unicodedata
from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.features import tokens as kernels
from rosenblatt.compiled.features.tokens import CATEGORY, GAP, LETTER, LONGEST_CODE, SYMBOL, UNSPACED, WORDS
from rosenblatt.files.missing import MISSING
from rosenblatt.tables.cells import Cells, index_of
from rosenblatt.tables.keys import Names
from rosenblatt.tables.labels import SHORT_WORDS

SHAPES = bytes([kernels.SHAPE_SIGN]) * kernels.LONGEST_SHAPE

# Thai and Lao, Burmese, Khmer, kana, Han, Hangul, compatibility Han, half-width kana.
_UNSPACED_RANGES = (
    (0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3040, 0x3100),
    (0x3400, 0xA000), (0xAC00, 0xD7B0), (0xF900, 0xFB00), (0xFF66, 0xFFA0),
)  # fmt: skip
_KINDS = {"L": LETTER, "M": LETTER, "N": LETTER, "Z": GAP, "C": GAP}


@functools.cache
def _characters() -> np.ndarray:
    """The kind and the lower case of each character up to U+FFFF."""
    folded, kinds = np.arange(0x10000, dtype=np.int32), np.full(0x10000, LETTER, np.int32)
    for start, end in ((0, 0x3040), (0xFE00, 0x10000)):
        characters = list(map(chr, range(start, end)))
        kinds[start:end] = [_KINDS.get(unicodedata.category(each)[0], SYMBOL) for each in characters]
        folded[start:end] = [ord(each.lower()[0]) for each in characters]
    for start, end in _UNSPACED_RANGES:
        kinds[start:end] = UNSPACED
    table = folded << 2 | kinds
    table[0xFF01:0xFF5F] = table[0x21:0x7F]  # Full-width forms of ASCII.
    table[ord("ς")] = table[ord("Σ")]
    return table


class Tokens(NamedTuple):
    indptr: np.ndarray
    keys: np.ndarray
    values: np.ndarray
    names: Names

    @classmethod
    def none(cls, n_rows: int) -> "Tokens":
        return cls(np.zeros(n_rows + 1, np.int64), np.empty(0, np.uint64), np.empty(0, np.float32), Names.blank())


def split(cells: Cells, columns: np.ndarray, modes: np.ndarray) -> Tokens:
    """The tokens of each row. `cells` has the suffix `SHAPES`, and `columns` their places in the schema."""
    lengths = (cells.ends - cells.starts)[modes == WORDS]
    most = int(lengths.sum()) + cells.starts.size
    seen = np.full(4 * int(lengths.max(initial=1)), -1, np.int32)
    indptr = np.zeros(cells.starts.shape[1] + 1, np.int64)
    keys, values, spans = np.empty(most, np.uint64), np.empty(most, np.float32), np.empty((most, 3), np.int64)
    missing = index_of(MISSING)
    tables = _characters(), missing.slots, missing.known, index_of(SHORT_WORDS).keys
    kernels.split_cells(*cells, columns, modes, *tables, seen, indptr, keys, values, spans)
    size = indptr[-1]
    return Tokens(indptr, keys[:size].copy(), values[:size].copy(), Names(cells.data, spans[:size]))


def letter_cases(value: str) -> set[str]:
    """The usual ways to write a value, which for a short code are all ways."""
    return {value, value.lower(), value.upper(), value.title(), value.capitalize(), value.title().swapcase()}


def other_cases(names: Names, categories: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys of short codes in other letter case, and the one token among `categories` that each can stand for."""
    meanings: dict[tuple[str, int], list[int]] = {}
    n_bytes = names.spans[categories, 1] - names.spans[categories, 0]
    for token in categories[n_bytes <= 3 * LONGEST_CODE].tolist():
        if len(code := names.spelling(token)) <= LONGEST_CODE:
            for spelling in letter_cases(code) - MISSING:
                meanings.setdefault((spelling, names.columns[token]), []).append(token)
    clear = {spelling: found[0] for (spelling, found) in meanings.items() if len(found) == 1}
    tokens = np.array(list(clear.values()), np.int32)
    cells = Cells.of_words([spelling for spelling, _ in clear])
    return split(cells, names.columns[tokens], np.full(len(tokens), CATEGORY)).keys, tokens


def measure_prose(cells: Cells) -> np.ndarray:
    """The words in each cell, and its pieces when signs part them too."""
    measures = np.empty((2, *cells.starts.shape))
    kernels.measure_prose(cells.data, cells.starts.ravel(), cells.ends.ravel(), _characters(), measures.reshape(2, -1))
    return measures
