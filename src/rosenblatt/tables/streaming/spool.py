"""Parsed rows on disk, dealt into blocks that are each a fair sample of the input.

Each part is shuffled and appended to one file, where it counts as many small pieces. Once the size is known, each
run of as many pieces as there are blocks is dealt out at random, one to a block. So the file is written once and in
order, and a block has rows from all over the input even if that is sorted.
"""

import zlib
from array import array

import numpy as np

from rosenblatt.compiled.features.records import HEAD_WORDS, pack_records, unpack_records
from rosenblatt.tables.keys import offsets_of
from rosenblatt.tables.parsed import Parsed
from rosenblatt.tables.streaming.scratch import ScratchFile

BLOCK_BYTES = 16 << 20
PIECE_BYTES = 32 << 10
_PIECES_PER_PART = 32  # What is read back is unpacked in parts that stay in the processor's cache.
_WORD = 8


class Spool:
    """Takes parts with `add`, and after `deal` gives blocks with `read`. The same parts give the same blocks."""

    def __init__(self, seed: int) -> None:
        self.file = ScratchFile()
        self.checksum = 0
        self._random = np.random.default_rng(seed)
        self._words, self._rows = array("q"), array("q")  # The size of each piece.

    def add(self, part: Parsed) -> None:
        self._n_numbers, self._key_type = len(part.numbers), part.keys.dtype
        key_halves, order = part.keys.itemsize // 4, self._random.permutation(part.n_rows)
        ends = offsets_of(HEAD_WORDS + len(part.numbers) + ((key_halves + 1) * np.diff(part.indptr)[order] + 1) // 2)
        starts, words = np.empty(part.n_rows, np.int64), np.empty(ends[-1], np.uint64)
        starts[order] = ends[:-1]
        pack_records(*_as_integers(part), key_halves, starts, words, words.view(np.uint32))
        self.file.append(words)
        self.checksum = zlib.crc32(words.data, self.checksum)
        cuts = np.unique(np.searchsorted(ends, np.linspace(0, len(words), -(-words.nbytes // PIECE_BYTES) + 1)))
        self._words.extend(np.diff(ends[cuts]).tolist())
        self._rows.extend(np.diff(cuts).tolist())

    def deal(self) -> list[int]:
        """Form the blocks, and return the number of rows in each."""
        self._starts, n_pieces = _WORD * offsets_of(np.asarray(self._words)), len(self._words)
        n_blocks = min(-(-int(self._starts[-1]) // BLOCK_BYTES), n_pieces)
        runs = np.arange(-(-n_pieces // n_blocks) * n_blocks).reshape(-1, n_blocks)
        self._blocks = [pieces[pieces < n_pieces] for pieces in self._random.permuted(runs, axis=1, out=runs).T]
        return [int(np.asarray(self._rows)[pieces].sum()) for pieces in self._blocks]

    def read(self, block: int) -> list[Parsed]:
        pieces = self._blocks[block]
        return [self._part(pieces[at : at + _PIECES_PER_PART]) for at in range(0, len(pieces), _PIECES_PER_PART)]

    def _part(self, pieces: np.ndarray) -> Parsed:
        sizes, n_rows = np.asarray(self._words)[pieces], int(np.asarray(self._rows)[pieces].sum())
        words = np.empty(sizes.sum(), np.uint64)
        self.file.read(zip(self._starts[pieces].tolist(), (_WORD * sizes).tolist(), strict=True), words)
        key_halves = self._key_type.itemsize // 4
        most_tokens = 2 * (len(words) - n_rows * (HEAD_WORDS + self._n_numbers)) // (key_halves + 1)
        part = Parsed(
            np.empty((self._n_numbers, n_rows)),
            np.empty(n_rows + 1, np.int64),
            np.empty(most_tokens, self._key_type),
            np.empty(most_tokens, np.float32),
            np.empty(n_rows, np.uint64),
        )
        unpack_records(words, words.view(np.uint32), key_halves, *_as_integers(part))
        return part._replace(keys=part.keys[: part.indptr[-1]], values=part.values[: part.indptr[-1]])


def _as_integers(part: Parsed) -> Parsed:
    numbers, indptr, keys, values, labels = part
    return Parsed(numbers.view(np.uint64), indptr, keys.view(np.uint32), values.view(np.uint32), labels)
