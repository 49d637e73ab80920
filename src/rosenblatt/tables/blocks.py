"""A job's encoded rows, as blocks that are loaded one at a time. Rows that fit in memory are a single block."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.learning.layout import Rows, SparseRows
from rosenblatt.tables.keys import gather, offsets_of
from rosenblatt.training.rows import sparse_rows, stored_values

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

    def each_with(self, extras: Sequence[Block]) -> Blocks:
        """These blocks, each followed by one of the `extras` in turn."""
        sizes = [size + len(extra.labels) for size, extra in zip(self.sizes, cycle(extras))]
        first, load = _joined(self.first, extras[0]), self.load
        return Blocks(first, sizes, lambda at: _joined(load(at), extras[at % len(extras)]), self.checksum)

    def _block(self, at: int) -> Block:
        return self.load(at) if at else self.first


def take_rows(rows: Rows, chosen: np.ndarray) -> SparseRows:
    """A copy of some rows, in CSR form."""
    if not isinstance(rows, SparseRows):
        return _as_csr(stored_values(rows)[chosen])
    starts = rows.indptr[chosen]
    indptr = offsets_of(rows.indptr[chosen + 1] - starts)
    return sparse_rows(gather(rows.data, starts, indptr), gather(rows.indices, starts, indptr), indptr, rows.n_features)


def _joined(*blocks: Block) -> Block:
    """The rows of all blocks, in CSR form."""
    parts = [_as_csr(block.rows) for block in blocks]
    data, indices = np.concatenate([part.data for part in parts]), np.concatenate([part.indices for part in parts])
    indptr = offsets_of(np.concatenate([np.diff(part.indptr) for part in parts]))
    labels = np.concatenate([block.labels for block in blocks])
    return Block(sparse_rows(data, indices, indptr, parts[0].n_features), labels)


def _as_csr(rows: Rows) -> SparseRows:
    if isinstance(rows, SparseRows):
        return rows
    n_rows, width = rows.shape
    indices = np.tile(np.arange(width, dtype=np.int32), n_rows)
    return SparseRows(stored_values(rows).ravel(), indices, np.arange(n_rows + 1) * width, width)
