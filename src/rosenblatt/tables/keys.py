"""Sets of 64-bit keys, and the counting of keys in bounded memory."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.features.assemble import copy_spans
from rosenblatt.compiled.features.lookup import add_keys, find_keys
from rosenblatt.compiled.features.totals import add_totals, find_firsts

_LONGEST_NAME = 128  # Bytes kept of a token's spelling. The key is of the whole token.


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def gather(source: np.ndarray, starts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Join the pieces of `source` that begin at `starts`, so that they begin at `offsets`."""
    target = np.empty(offsets[-1], source.dtype)
    copy_spans(source, starts, offsets, target)
    return target


class KeyIndex:
    """Numbers keys from 0 in the order they were first added."""

    def __init__(self, keys: np.ndarray | None = None) -> None:
        self._rebuild(np.empty(0, np.uint64) if keys is None else keys)

    def _rebuild(self, keys: np.ndarray) -> None:
        capacity = max(256, 1 << len(keys).bit_length())
        self.slots = np.full(2 * capacity, -1, np.int32)
        self.known = np.zeros(capacity, np.uint64)
        positions = np.empty(len(keys), np.int32)
        self._size = add_keys(self.slots, self.known, 0, keys, positions)[0]

    def __len__(self) -> int:
        return self._size

    @property
    def keys(self) -> np.ndarray:
        return self.known[: self._size]

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The position of each key, or -1."""
        positions = np.empty(keys.shape, np.int32)
        find_keys(self.slots, self.known, keys.ravel(), positions.ravel())
        return positions

    def add(self, keys: np.ndarray) -> np.ndarray:
        """The position of each key, new ones included."""
        positions, done = np.empty(len(keys), np.int32), 0
        while True:
            self._size, step = add_keys(self.slots, self.known, self._size, keys[done:], positions[done:])
            done += step
            if done == len(keys):
                return positions
            self._rebuild(self.keys)


class Names(NamedTuple):
    """Where tokens came from: token i is spelt `data[spans[i, 0]:spans[i, 1]]` in column `spans[i, 2]`."""

    data: np.ndarray
    spans: np.ndarray

    @classmethod
    def blank(cls, count: int = 0) -> Names:
        return cls(np.empty(0, np.uint8), np.zeros((count, 3), np.int64))

    @property
    def columns(self) -> np.ndarray:
        return self.spans[:, 2]

    def spelling(self, token: int) -> str:
        start, end, _ = self.spans[token]
        return self.data[start:end].tobytes().decode(errors="ignore")

    def take(self, tokens: np.ndarray) -> Names:
        """A compact copy of some names."""
        spans = self.spans[tokens]
        offsets = offsets_of(np.minimum(spans[:, 1] - spans[:, 0], _LONGEST_NAME))
        data = gather(self.data, spans[:, 0].copy(), offsets)
        spans[:, 0], spans[:, 1] = offsets[:-1], offsets[1:]
        return Names(data, spans)

    def extended(self, more: Names) -> Names:
        shifted = more.spans + np.array([len(self.data), len(self.data), 0])
        return Names(np.concatenate([self.data, more.data]), np.concatenate([self.spans, shifted]))


class Tally:
    """The count, sum and sum of squares of each key's values, and its name if keys have names.

    Past `capacity` keys the rarer half is forgotten, so the counts of rare keys may then be too low.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.index = KeyIndex()
        self.forgot = False
        self._totals = np.zeros((0, 3))
        self._names: list[Names] = []

    @property
    def totals(self) -> np.ndarray:
        return self._totals[: len(self.index)]

    @property
    def names(self) -> Names | None:
        # Joined on demand and by halves: joining at every batch would copy all names each time.
        while len(self._names) > 1:
            pairs = zip(self._names[::2], [*self._names[1::2], Names.blank()], strict=False)
            self._names = [left.extended(right) for left, right in pairs]
        return self._names[0] if self._names else None

    def add(self, keys: np.ndarray, values: np.ndarray, names: Names | None) -> None:
        positions = self._place(keys, names)
        add_totals(positions, values, self._totals)
        self._forget_rare()

    def merge(self, other: Tally) -> None:
        positions = self._place(other.index.keys, other.names)
        self._totals[positions] += other.totals
        self.forgot |= other.forgot
        self._forget_rare()

    def by_frequency(self) -> np.ndarray:
        """Positions from the commonest key down, in an order that does not depend on the order of the rows."""
        return np.lexsort((self.index.keys, -self.totals[:, 0]))

    def _place(self, keys: np.ndarray, names: Names | None) -> np.ndarray:
        before = len(self.index)
        positions = self.index.add(keys)
        if len(self.index) > len(self._totals):
            self._totals = np.pad(self._totals, ((0, len(self.index.known) - len(self._totals)), (0, 0)))
        if names is not None and len(self.index) > before:
            firsts = np.empty(len(self.index) - before, np.int64)
            find_firsts(positions, before, firsts)
            self._names.append(names.take(firsts))
        return positions

    def _forget_rare(self) -> None:
        if len(self.index) <= self.capacity:
            return
        # Among equally rare keys the newest stay: they have had the least time to recur.
        kept = np.sort(np.argsort(self.totals[:, 0], kind="stable")[-(self.capacity // 2) :])
        names = self.names
        self._names = [] if names is None else [names.take(kept)]
        self._totals = self._totals[kept]
        self.index = KeyIndex(self.index.keys[kept])
        self.forgot = True
