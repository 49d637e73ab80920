"""From `Parsed` rows to the learner's rows, once the statistics are complete."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rosenblatt.compiled.features.assemble import assemble_rows
from rosenblatt.compiled.learning.layout import Rows
from rosenblatt.files.names import column_names
from rosenblatt.tables.calendar import DATE_PARTS
from rosenblatt.tables.keys import KeyIndex, Names, offsets_of
from rosenblatt.tables.parsed import Parsed
from rosenblatt.tables.scaler import Scaler
from rosenblatt.tables.schema import FEATURE_ROLES, Role, Schema
from rosenblatt.tables.statistics import Moments, Statistics, number_owners
from rosenblatt.training.learner import count_units
from rosenblatt.training.rows import as_rows, sparse_rows
from rosenblatt.training.threads import available_threads, run_together

MOST_WEIGHTS = 2**24
SAMPLE_ROWS = 2000

_GROWTH = 1.25  # Room for updates beyond the limit. It is modest, since an update holds two models.
_LARGEST_TABLE = 2**23
_TRUSTED_ROWS = 3
_STRAY_SHARE = 0.05  # Words in a number column become categories if they fill this share of its cells.
_DENSE_SHARE = 0.25  # An svmlight feature that is nonzero this often is centred like a number column.
_USUAL_SCALE = 4  # Other svmlight features share one scale, unless they are off it by this factor.


@dataclass(frozen=True)
class Encoder:
    """The features are the scaler's, then one for each of `keys`: a category, a word or an svmlight index.

    In svmlight the scaler's features are the first of `keys`, so the two overlap.
    """

    schema: Schema
    n_rows: int
    scaler: Scaler
    keys: np.ndarray
    counts: np.ndarray
    """The rows that have each key."""
    factors: np.ndarray
    """What each key's values are multiplied by."""
    names: Names
    is_full: bool = False
    """Whether the last rows seen had keys for which there was no room."""

    @classmethod
    def build(cls, statistics: Statistics, sample: Parsed, most_weights: int = MOST_WEIGHTS) -> Encoder:
        """`sample` is up to `SAMPLE_ROWS` rows from all over the data. Rare keys give way to `most_weights`."""
        schema, n_rows, tally = statistics.schema, statistics.n_rows, statistics.tokens
        room = most_weights // count_units(len(statistics.labels.spellings))
        nothing = np.empty(0, np.uint64), np.empty(0), np.empty(0, np.float32), Names.blank()
        if not schema.is_sparse:
            return cls(schema, 0, _table_scaler(statistics, sample), *nothing)._grown(statistics, room)

        order = tally.by_frequency()
        counts, sums, squares = tally.totals[order].T
        graded = squares * counts > sums**2 * (1 + 1e-11)  # Not just on or off.
        dense = order[graded & (counts >= _DENSE_SHARE * n_rows)][:room]
        counts, sums, squares = tally.totals[dense].T
        means, squares = sums / n_rows, np.maximum(squares - sums**2 / n_rows, 0)
        reach = np.sqrt(squares / n_rows)
        scaler = Scaler.of(Moments(np.full(len(dense), n_rows), means, squares, means - reach, means + reach))
        scaler = replace(scaler, bounds=np.zeros_like(scaler.bounds))  # It only ever sees absent values.
        factors = scaler.factors.astype(np.float32)
        start = cls(schema, 0, scaler, tally.index.keys[dense], 0 * counts, factors, Names.blank(len(dense)))
        return start._grown(statistics, room)

    def updated(
        self, statistics: Statistics, sample: Parsed, n_classes: int, most_weights: int = MOST_WEIGHTS
    ) -> Encoder:
        """An encoder that has also seen other rows. Every feature keeps its place, and new ones follow."""
        scaler = self.scaler if self.schema.is_sparse else self.scaler.updated(statistics.moments, sample.numbers)
        n_units = count_units(n_classes)
        if self.n_features * n_units > _GROWTH * most_weights:  # It was trained with more memory.
            most_weights = MOST_WEIGHTS
        return replace(self, scaler=scaler)._grown(statistics, int(_GROWTH * most_weights) // n_units)

    def _grown(self, statistics: Statistics, room: int) -> Encoder:
        tally, n_rows = statistics.tokens, self.n_rows + statistics.n_rows
        order = tally.by_frequency()
        known, seen = self.index.find(tally.index.keys[order]), tally.totals[order, 0]
        counts = self.counts.copy()
        counts[known[known >= 0]] += seen[known >= 0]
        names = tally.names or Names.blank(len(order))
        wanted = (known < 0) & (seen > 0)
        if not self.schema.is_sparse:
            wanted &= self._columns_with_tokens(statistics, names)[names.columns[order]]
        new = order[wanted][: max(room - self.first_token - len(self.keys), 0)]
        grown = replace(
            self,
            n_rows=n_rows,
            is_full=len(new) < wanted.sum(),
            keys=np.concatenate([self.keys, tally.index.keys[new]]),
            counts=np.concatenate([counts, tally.totals[new, 0]]),
            names=self.names.extended(names.take(new)),
        )
        if self.schema.is_sparse:
            factors = np.concatenate([self.factors, self._index_factors(tally.totals[new])])
        else:
            # A rare word says much. A rare category would only let the model learn its rows by heart.
            rarity = 1 + np.log((1 + n_rows) / (1 + grown.counts))
            trust = np.minimum(grown.counts / min(_TRUSTED_ROWS, n_rows / 100), 1)
            trust[grown.counts == n_rows] = 0  # A constant column may be absent at prediction.
            factors = np.where(grown.texts >= 0, rarity, trust)
        return replace(grown, factors=factors.astype(np.float32))

    def _columns_with_tokens(self, statistics: Statistics, names: Names) -> np.ndarray:
        width, numbers = len(self.schema.columns), self.schema.having(Role.NUMBER)
        cells = np.bincount(names.columns, statistics.tokens.totals[:, 0], width)
        chosen = np.ones(width, bool)
        chosen[numbers] = cells[numbers] > _STRAY_SHARE * statistics.moments.counts[: len(numbers)]
        chosen[self.names.columns] = True
        return chosen

    def _index_factors(self, totals: np.ndarray) -> np.ndarray:
        """Bring svmlight values near 1, but keep the modest differences that TF-IDF and the like mean."""
        sizes = np.sqrt(totals[:, 2] / totals[:, 0])
        if not len(sizes):
            return sizes
        every = np.concatenate([1 / self.factors[self.scaler.width :], sizes])
        usual = np.partition(every, len(every) // 2)[len(every) // 2]
        near = (sizes < _USUAL_SCALE * usual) & (usual < _USUAL_SCALE * sizes)
        return 1 / np.maximum(np.where(near, usual, sizes), 1e-37)

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The position of each key, or -1. An unseen short code stands for the only one that differs just in case."""
        if self._table is not None:
            return self._table.take(keys, mode="clip")
        positions = self.index.find(keys)
        if self.schema.having(Role.CATEGORY) and (unseen := positions < 0).any():
            index, meant = self._other_cases
            positions[unseen] = meant[index.find(keys[unseen])]
        return positions

    @cached_property
    def _other_cases(self) -> tuple[KeyIndex, np.ndarray]:
        from rosenblatt.tables.tokens import other_cases  # It loads pyarrow.

        keys, meant = other_cases(self.names, np.flatnonzero(self.texts < 0))
        keys, firsts = np.unique(keys, return_index=True)
        return KeyIndex(keys), np.append(meant[firsts], -1)

    @cached_property
    def _table(self) -> np.ndarray | None:
        """For svmlight indices that lie close, each one's position or -1. That is faster than hashing them."""
        size = int(self.keys.max(initial=0)) + 2
        if not self.schema.is_sparse or size > min(16 * len(self.keys), _LARGEST_TABLE):
            return None
        table = np.full(size, -1, np.int32)
        table[self.keys] = np.arange(len(self.keys))
        return table

    @cached_property
    def texts(self) -> np.ndarray:
        """The text column of each key, or -1 if it is no word."""
        columns = self.names.columns
        return np.where(np.isin(columns, self.schema.having(Role.TEXT)), columns, -1).astype(np.int32)

    @property
    def first_token(self) -> int:
        """The feature of the first key."""
        return 0 if self.schema.is_sparse else self.scaler.width

    @property
    def n_features(self) -> int:
        return max(self.first_token + len(self.keys), 1)

    def encode(self, parts: list[Parsed], threads: int | None = None) -> Rows:
        """The rows of all parts, in float32: dense if every feature is the scaler's, and else CSR.

        This empties the list as it goes, so that the rows are not held twice.
        """
        width, firsts = self.scaler.width, offsets_of(np.array([part.n_rows for part in parts]))
        n_rows = int(firsts[-1])
        if width == self.n_features and not self.schema.is_sparse:
            rows = np.empty((n_rows, width), np.float32)
            _consume(parts, threads, lambda i, part: self.scaler.write(part.numbers, rows[firsts[i] : firsts[i + 1]]))
            return as_rows(rows)

        # Each part writes where it would start if no token were unknown. The gaps are closed afterwards.
        starts = offsets_of(np.array([part.n_rows * width + len(part.keys) for part in parts]))
        indptrs = [np.full(part.n_rows + 1, start) for part, start in zip(parts, starts, strict=False)]
        indices, data = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
        texts = self.texts if self.schema.having(Role.TEXT) else np.empty(0, np.int32)

        def assemble(i: int, part: Parsed) -> None:
            dense = np.empty((part.n_rows, width), np.float32)
            if self.schema.is_sparse:
                dense[:] = -self.scaler.centres * self.scaler.factors
            else:
                self.scaler.write(part.numbers, dense)
            tokens = part.indptr, self.find(part.keys), part.values
            assemble_rows(dense, *tokens, self.factors, texts, self.first_token, indptrs[i], indices, data)

        _consume(parts, threads, assemble)
        indptr = offsets_of(np.concatenate(list(map(np.diff, indptrs))))
        for written, start, end in zip(starts, indptr[firsts[:-1]], indptr[firsts[1:]], strict=False):
            if written != start:
                for array in (indices, data):
                    array[start:end] = array[written : written + end - start]
        if width == self.n_features:
            return as_rows(data[: n_rows * width].reshape(n_rows, width))
        return sparse_rows(data, indices, indptr, self.n_features)

    @cached_property
    def roles(self) -> list[Role]:
        """Each column's role, now that all rows have shown which are constant or ids."""
        width, owners, scaler = len(self.schema.columns), number_owners(self.schema), self.scaler
        if not width:
            return []
        varied, keyed = np.zeros((2, width), bool)
        varied[owners[scaler.factors != 0]] = varied[owners[scaler.flagged]] = True
        varied[self.names.columns[(self.counts < self.n_rows) | (self.texts >= 0)]] = True
        keyed[owners[scaler.fixed & (scaler.factors == 0)]] = True
        return [
            Role.ID if keyed[i] else column.role if varied[i] or column.role not in FEATURE_ROLES else Role.CONSTANT
            for i, column in enumerate(self.schema.columns)
        ]

    def feature_names(self, features: Iterable[int]) -> list[str]:
        """Such as "age", "age missing", "island=Biscoe", a word, or "feature 7" for an svmlight index."""
        if self.schema.is_sparse:
            return [f"feature {self.keys[feature]}" for feature in features]
        schema, columns = self.schema, column_names(self.schema.names)
        dense = [columns[i] for i in schema.having(Role.NUMBER)]
        dense += [columns[i] + part for i in schema.having(Role.DATE) for part in DATE_PARTS]
        dense += [f"{dense[i]} missing" for i in self.scaler.flagged]
        lone_text = len(schema.having(*FEATURE_ROLES)) == 1

        def token_name(token: int) -> str:
            column, spelling = columns[self.names.columns[token]], self.names.spelling(token)
            if self.texts[token] >= 0:
                return spelling.lower() if lone_text else f"{column}: {spelling.lower()}"
            return f"{column}={spelling}" if spelling else f"{column} missing"

        return [dense[i] if i < len(dense) else token_name(i - len(dense)) for i in features]


def _consume(parts: list[Parsed], threads: int | None, work: Callable[[int, Parsed], None]) -> None:
    """Call `work` on each part and its position, on several threads, letting go of each when it is done."""
    waiting = dict(enumerate(parts))
    count = min(threads or available_threads(), len(parts))
    shares = [range(first, len(parts), count) for first in range(count)]
    parts.clear()

    def run(share: range, cancelled: threading.Event) -> None:
        for i in share:
            if not cancelled.is_set():
                work(i, waiting.pop(i))

    run_together(run, shares)


def _table_scaler(statistics: Statistics, sample: Parsed) -> Scaler:
    schema, moments, n_rows = statistics.schema, statistics.moments, statistics.n_rows
    owners = number_owners(schema)
    # Shuffled ids fill a range about as long as the table, and the first rows were too many to differ by chance.
    distinct = np.array([float(column.distinct_rows) for column in schema.columns])[owners]
    span = moments.highs / 2 - moments.lows / 2 + 0.5
    ids = (n_rows / 2 <= span) & (span <= n_rows) & (distinct**2 / 40 >= span)
    if ids.sum() == len(schema.having(*FEATURE_ROLES)):
        ids[:] = False
    first_parts = np.diff(owners, prepend=-1) != 0
    gappy = (moments.counts > 0) & (moments.counts < n_rows) & first_parts & ~ids
    return replace(Scaler.of(moments).without(ids).fenced(sample.numbers), flagged=np.flatnonzero(gappy))
