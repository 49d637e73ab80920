"""Where a job keeps its parsed rows: in memory while they fit, and else on disk."""

from __future__ import annotations

import math
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cached_property

import numpy as np

from rosenblatt.tables.blocks import Block, Blocks
from rosenblatt.tables.encoder import MOST_WEIGHTS, SAMPLE_ROWS, Encoder
from rosenblatt.tables.labels import Classes
from rosenblatt.tables.notes import Note
from rosenblatt.tables.parsed import Parsed, take_across
from rosenblatt.tables.streaming import memory
from rosenblatt.tables.streaming.spool import Spool

_WRITES_AHEAD = 4
_MANY_KEYS = 200_000
_MOST_STREAMED_WEIGHTS = 10_000_000


class Store(ExitStack):
    """Rows move to disk past a small size if `stream` is True, past what fits if it is None, and else never.

    The blocks do not depend on when the rows moved. Leaving the `with` block frees the disk.
    """

    def __init__(self, stream: bool | None, seed: int) -> None:
        super().__init__()
        memory.reuse_freed()
        self._stream, self._seed = stream, seed
        self._parts: list[Parsed] = []
        self._bytes = 0
        self._spool: Spool | None = None
        self._writes: deque[Future[None]] = deque()

    @cached_property
    def _budget(self) -> float:
        return memory.affordable_bytes() if self._stream is None else 0 if self._stream else math.inf

    @property
    def most_weights(self) -> int:
        """Rows on disk are a sign that memory is short, and the weights are then the most of it."""
        return _MOST_STREAMED_WEIGHTS if self._spool else MOST_WEIGHTS

    def add(self, part: Parsed) -> None:
        if not part.n_rows:
            return
        self._parts.append(part)
        self._bytes += part.nbytes
        if self._spool is None and self._bytes > memory.ALWAYS_HELD and self._bytes > self._budget:
            self._spool = Spool(self._seed)
            self.enter_context(closing(self._spool.file))
            self._writer = self.enter_context(ThreadPoolExecutor(1, thread_name_prefix="rosenblatt-spool"))
        while self._spool and self._parts:
            self._writes.append(self._writer.submit(self._spool.add, self._parts.pop(0)))
            self._wait(_WRITES_AHEAD)

    def finish(self) -> Parsed:
        """End the adding, and return a sample of the rows for the encoder."""
        if self._spool:
            self._wait(0)
            self._sizes, self._parts = self._spool.deal(), self._spool.read(0)
        n_rows, random = sum(part.n_rows for part in self._parts), np.random.default_rng(self._seed)
        return take_across(self._parts, np.sort(random.choice(n_rows, min(n_rows, SAMPLE_ROWS), False)))

    def encode(self, encoder: Encoder, classes: Classes) -> Blocks:
        def encoded(parts: list[Parsed], threads: int | None = None) -> Block:
            labels = classes.codes(np.concatenate([part.labels for part in parts]))
            return Block(encoder.encode(parts, threads), labels)

        if self._spool and len(encoder.keys) > _MANY_KEYS:
            # What counting the vocabulary has freed makes room for the weights, and the blocks for saving them.
            memory.release_freed()
            self.callback(memory.release_freed)
        first, spool = encoded(self._parts), self._spool
        if spool is None:
            return Blocks.whole(first)
        return Blocks(first, self._sizes, lambda block: encoded(spool.read(block), 1), spool.checksum)

    def notes(self) -> list[Note]:
        if self._spool is None or self._stream:
            return []
        return [Note("streamed", "The rows would not fit in memory, so they were streamed through a scratch file.")]

    def _wait(self, unfinished: int) -> None:
        while len(self._writes) > unfinished:
            self._writes.popleft().result()
