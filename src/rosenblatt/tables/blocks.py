"""A job's encoded rows, as blocks that are loaded one at a time. Rows that fit in memory are a single block."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.learning.layout import Rows

_AHEAD = 2


class Block(NamedTuple):
    rows: Rows
    labels: np.ndarray


@dataclass(frozen=True)
class Blocks:
    """Each block is a fair sample of all rows, so the `first`, which stays in memory, can speak for them."""

    first: Block
    sizes: Sequence[int]
    load: Callable[[int], Block]
    checksum: int = 0
    """Of the rows that are not in memory."""

    @classmethod
    def whole(cls, block: Block) -> Blocks:
        return cls(block, [len(block.labels)], lambda _: block)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def n_rows(self) -> int:
        return sum(self.sizes)

    def each(self, order: Iterable[int]) -> Generator[Block, None, None]:
        """Yield the blocks at these positions, while other threads load the next ones."""
        if len(self) == 1:
            yield from (self.first for _ in order)
            return
        with ThreadPoolExecutor(_AHEAD, thread_name_prefix="rosenblatt-load") as pool:
            loading: deque[Future[Block]] = deque()
            for at in order:
                loading.append(pool.submit(self._block, at))
                if len(loading) > _AHEAD:
                    yield loading.popleft().result()
            while loading:
                yield loading.popleft().result()

    def each_with(self, extend: Callable[[Block], Block]) -> Blocks:
        """These blocks after `extend`, which adds equally many rows to each."""
        first, load = extend(self.first), self.load
        added = len(first.labels) - self.sizes[0]
        return Blocks(first, [size + added for size in self.sizes], lambda at: extend(load(at)), self.checksum)

    def _block(self, at: int) -> Block:
        return self.load(at) if at else self.first
