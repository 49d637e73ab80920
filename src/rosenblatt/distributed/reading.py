"""Parsing a table's partitions on the workers, and encoding them once their statistics are merged."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.distributed.cluster import Cluster, Remote
from rosenblatt.distributed.shards import Shard
from rosenblatt.files.batches import InputError
from rosenblatt.files.source import Source
from rosenblatt.tables.encoder import SAMPLE_ROWS, Encoder
from rosenblatt.tables.labels import Classes
from rosenblatt.tables.model import first_classes, training_notes
from rosenblatt.tables.notes import Note
from rosenblatt.tables.parsed import Parsed, take_across
from rosenblatt.tables.parser import AnyBatch, Parser
from rosenblatt.tables.schema import Schema, TableOptions
from rosenblatt.tables.statistics import Statistics

Reader = Callable[..., Iterable[AnyBatch]]


class Gathered(NamedTuple):
    statistics: Statistics
    notes: list[Note]
    turned: set[int]


@dataclass(repr=False)  # Rows may be private, so they stay out of logs.
class Read:
    parts: list[Parsed]
    gathered: Gathered

    def __sizeof__(self) -> int:
        return sum(part.nbytes for part in self.parts)


class Coding(NamedTuple):
    encoder: Encoder
    classes: Classes
    notes: list[Note]


def parse(schema: Schema, options: TableOptions, reader: Reader, *partition: Any) -> Read:
    batches, parser = reader(*partition), Parser(schema, "learn", options)
    parts = list(parser.parse_all(batches, batches))
    return Read(parts, Gathered(parser.statistics, notes_of(batches), parser.turned))


def notes_of(batches: Iterable[AnyBatch]) -> list[Note]:
    """What a reader on a worker would have told the user."""
    return [Note("file", text) for text in batches.notes] if isinstance(batches, Source) else []


def measure(read: Read) -> tuple[int, int]:
    """The rows and their bytes."""
    return read.gathered.statistics.n_rows, read.__sizeof__()


def build_coding(
    cluster: Cluster, read: Sequence[Remote], sizes: np.ndarray, options: TableOptions, seed: int
) -> Remote:
    """The `Coding`, made on a worker because it needs a sample of the rows."""
    gathered = cluster.reduce(_merge, cluster.each(_gathered_in, read))
    chosen = draw_rows(sizes, SAMPLE_ROWS, seed)
    samples = cluster.map(_take, [(each, rows) for each, rows in zip(read, chosen, strict=True) if len(rows)])
    return cluster.call(_build, gathered, options, *cluster.narrow(_join, samples))


def draw_rows(sizes: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
    """Up to `count` rows from all over the table, as positions in each partition."""
    ends = np.cumsum(sizes)
    rows = np.sort(np.random.default_rng(seed).choice(ends[-1], min(ends[-1], count), replace=False))
    return [
        part - first for part, first in zip(np.split(rows, np.searchsorted(rows, ends[:-1])), ends - sizes, strict=True)
    ]


def encode(coding: Coding, read: Read) -> Shard:
    labels = coding.classes.codes(np.concatenate([part.labels for part in read.parts]))
    return Shard(coding.encoder.encode(list(read.parts)), labels.astype(np.uint16), "the encoded table")


def _gathered_in(read: Read) -> Gathered:
    return read.gathered


def _merge(*parts: Gathered) -> Gathered:
    statistics = Statistics(parts[0].statistics.schema)
    for part in parts:
        statistics.merge(part.statistics)
    notes = list(itertools.chain.from_iterable(part.notes for part in parts))
    return Gathered(statistics, notes, set().union(*(part.turned for part in parts)))


def _take(read: Read, rows: np.ndarray) -> Parsed:
    return take_across(read.parts, rows)


def _join(*samples: Parsed) -> Parsed:
    return Parsed.concatenate(samples)


def _build(gathered: Gathered, options: TableOptions, *samples: Parsed) -> Coding:
    statistics = gathered.statistics
    for (kind, column), guess in statistics.remarks.items():
        if kind.startswith("ambiguous") and column in gathered.turned:
            raise InputError(
                f"{guess.place}: {guess.value!r} in column {statistics.schema.names[column]!r} can be read two ways, "
                "and other partitions show that it was read wrongly. Give --decimal-comma or --day-first, or their "
                "opposites (in Python, decimal_comma or day_first)"
            )
    classes, encoder = first_classes(statistics, options), Encoder.build(statistics, _join(*samples))
    return Coding(encoder, classes, gathered.notes + training_notes(statistics, encoder))
