"""`TableModel.train` on a cluster."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rosenblatt.compiled.learning.layout import MISTAKES
from rosenblatt.distributed import reading
from rosenblatt.distributed.balance import is_lopsided, redistribute
from rosenblatt.distributed.cluster import Cluster, Remote, nested
from rosenblatt.distributed.reading import Coding, Reader
from rosenblatt.distributed.rounds import Rounds, result_of
from rosenblatt.distributed.shards import Shard
from rosenblatt.tables.course import Verdict, early_epochs, held_out_size, is_sparse, judge, margin_for, new_learner
from rosenblatt.tables.model import TableModel, check_epochs, held_out_notes
from rosenblatt.tables.parser import survey
from rosenblatt.tables.progress import OnProgress, ProgressEvent
from rosenblatt.tables.rehearsal import Sketch
from rosenblatt.tables.schema import Schema, TableOptions
from rosenblatt.training.learner import Learner
from rosenblatt.training.mixing import Standing
from rosenblatt.training.settings import Settings
from rosenblatt.training.stopping import Stopping

# One worker learns from a table this small in the time of a few rounds, and can cross-validate it too.
_SMALL_ROWS, _SMALL_BYTES = 10_000, 64 << 20

Partitions = Sequence[Sequence[Any]]


@dataclass
class TableJob:
    """On a worker, `reader(*partition)` gives a partition's batches. The `head` partitions decide the roles."""

    cluster: Cluster
    reader: Reader
    partitions: Partitions
    head: Partitions
    options: TableOptions
    epochs: int | None
    seed: int
    on_progress: OnProgress | None = None

    def train(self) -> TableModel:
        check_epochs(self.epochs)
        cluster = self.cluster
        if len(self.partitions) > 1 and (encoded := self._encode()):
            return self._learn(*encoded)
        job = self.options, self.epochs, self.seed, self.reader, nested(self.partitions)
        return cluster.fetch(cluster.call(_train_alone, *job))[0]

    def _encode(self) -> tuple[Remote, list[Remote]] | None:
        """The coding and the shards, or None if the table is one for a single worker."""
        cluster = self.cluster
        schema = cluster.call(_survey, self.options, self.reader, nested(self.head))
        read = cluster.map(reading.parse, self.partitions, schema, self.options, self.reader)
        kept = cluster.keep(*read, *cluster.each(reading.measure, read))
        sizes, n_bytes = np.zeros((2, len(read)), np.int64)
        for i, measured in enumerate(kept[len(read) :]):
            sizes[i], n_bytes[i] = cluster.fetch(measured)[0]
            self._report(ProgressEvent("reading", int(sizes.sum()), (i + 1) / len(read)))
        if np.count_nonzero(sizes) < 2 or (sizes.sum() <= _SMALL_ROWS and n_bytes.sum() <= _SMALL_BYTES):
            return None
        coding = reading.build_coding(cluster, kept[: len(read)], sizes, self.options, self.seed)
        shards = cluster.each(reading.encode, [kept[i] for i in np.flatnonzero(sizes)], coding)
        coding, *shards = cluster.keep(coding, *shards)
        return coding, shards

    def _learn(self, coding: Remote, shards: list[Remote]) -> TableModel:
        """As on one machine: some rounds without the held-out rows, the verdict on those, then rounds with all."""
        cluster = self.cluster
        facts = cluster.fetch(*cluster.each(_facts_of, shards, coding))
        counts, margins, sparse = map(np.array, zip(*facts, strict=True))
        totals, sizes = counts.sum(axis=0), counts.sum(axis=1)
        n_rows, margin = int(sizes.sum()), float(np.average(margins, weights=sizes))
        # The caller's list is overwritten so that the workers can let go of the shards that it named.
        if is_lopsided(counts):
            shards[:] = cluster.keep(*redistribute(cluster, shards))
            sizes = np.array(cluster.fetch(*cluster.each(_count_rows, shards)))
        # Mixing shortens the steps of each pass, which takes more passes and a narrower margin to make up for.
        epochs = self.epochs or min(max(1_000_000 // n_rows, 10), 30)
        margin *= float(np.linalg.norm(sizes / n_rows))
        n_held = held_out_size(n_rows, len(totals))
        held = reading.draw_rows(sizes, n_held, self.seed)
        shards[:] = cluster.keep(*cluster.map(Shard.holding, list(zip(shards, held, strict=True))))

        early, last = early_epochs(epochs), max(epochs, 2)

        def on_round(stopping: Stopping) -> None:
            visits = [n_rows - n_held] * early + [n_held if epochs == 1 else n_rows] * (last - early)
            done = stopping.n_epochs
            accuracy = 1 - float(stopping.tallies[-1][-1, MISTAKES].sum()) / visits[done - 1]
            self._report(ProgressEvent("learning", sum(visits[:done]), sum(visits[:done]) / sum(visits), accuracy))

        standing = cluster.call(_first_standing, coding, margin, self.seed, bool(sparse[0]), last, n_rows)
        rounds = Rounds(cluster, shards, standing, Stopping(Settings(tol=None, max_iter=last), n_rows), None, on_round)
        rounds.run("rest", early)
        scored = cluster.each(_score_held, shards, rounds.standing)
        (verdict,) = cluster.keep(cluster.call(_judge, cluster.reduce(_join_scores, scored)))
        rounds.run("held" if epochs == 1 else "all", last)

        sketch = cluster.reduce(_merge_sketches, cluster.each(_sketch, shards, len(totals), self.seed))
        learner = cluster.call(result_of, rounds.standing)
        return _assemble(totals, epochs, *cluster.fetch(coding, learner, verdict, sketch))

    def _report(self, event: ProgressEvent) -> None:
        if self.on_progress:
            self.on_progress(event)


def _survey(options: TableOptions, reader: Reader, head: Partitions) -> Schema:
    return survey(itertools.chain.from_iterable(itertools.starmap(reader, head)), options)[0]


def _train_alone(
    options: TableOptions, epochs: int | None, seed: int, reader: Reader, partitions: Partitions
) -> TableModel:
    sources = [reader(*partition) for partition in partitions]
    batches = sources[0] if len(sources) == 1 else itertools.chain.from_iterable(sources)
    model = TableModel.train(batches, options, epochs=epochs, seed=seed, stream=None)
    return replace(model, notes=[note for source in sources for note in reading.notes_of(source)] + model.notes)


def _facts_of(coding: Coding, shard: Shard) -> tuple[np.ndarray, float, bool]:
    return np.bincount(shard.labels, minlength=len(coding.classes)), margin_for(shard.rows), is_sparse(shard.rows)


def _count_rows(shard: Shard) -> int:
    return len(shard.labels)


def _first_standing(coding: Coding, margin: float, seed: int, sparse: bool, rounds: int, n_rows: int) -> Standing:
    learner = new_learner(len(coding.classes), coding.encoder.n_features, margin, seed, sparse)
    return Standing(learner, Stopping(replace(learner.settings, max_iter=rounds), n_rows))


def _score_held(standing: Standing, shard: Shard) -> tuple[np.ndarray, np.ndarray]:
    return standing.learner.model().scores(shard.rows, chosen=shard.held), shard.labels[shard.held]


def _join_scores(*scored: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, ...]:
    return tuple(map(np.concatenate, zip(*scored, strict=True)))


def _judge(scored: tuple[np.ndarray, np.ndarray]) -> Verdict:
    return judge(*scored, 1)


def _sketch(n_classes: int, seed: int, shard: Shard) -> Sketch | None:
    return Sketch.of(shard.rows, shard.labels, n_classes, seed) if len(shard.labels) else None


def _merge_sketches(*sketches: Sketch | None) -> Sketch | None:
    found = [sketch for sketch in sketches if sketch is not None]
    return functools.reduce(Sketch.merged, found) if found else None


def _assemble(
    counts: np.ndarray, epochs: int, coding: Coding, learner: Learner, verdict: Verdict, sketch: Sketch
) -> TableModel:
    (encoder, classes, notes), (held_out, calibration) = coding, verdict
    notes += held_out_notes(held_out)
    return TableModel(encoder, classes, counts, learner, epochs, calibration, held_out, sketch, notes)
