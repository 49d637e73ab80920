"""Made-up rows that remind a model of classes that an update lacks.

A perceptron that sees one class for long forgets the others. The model therefore keeps, for each class and
feature, how often it was nonzero, and the mean and deviation of those values. It keeps no rows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.learning.layout import Rows
from rosenblatt.tables.blocks import Block, Blocks, take_rows
from rosenblatt.tables.keys import offsets_of
from rosenblatt.training.rows import sparse_rows, stored_values

_FEWEST_SKETCHED, _MOST_SKETCHED, _SKETCHED_VALUES = 10, 4000, 200_000
_FEWEST_ROWS = 2  # A feature seen once says little of its class, and would give away a row's value.


def _entries(rows: Rows, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lengths of some rows, and their features and values."""
    taken = take_rows(rows, chosen)
    return np.diff(taken.indptr), taken.indices, taken.data


class Sketch(NamedTuple):
    """`sizes` is the rows sketched for each class. The other arrays have an entry for each class and feature."""

    sizes: np.ndarray
    classes: np.ndarray
    features: np.ndarray
    counts: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    @classmethod
    def of(cls, rows: Rows, labels: np.ndarray, n_classes: int, seed: int) -> Sketch:
        return cls.of_blocks(Blocks.whole(Block(rows, labels)), np.bincount(labels, minlength=n_classes), seed)

    @classmethod
    def of_blocks(cls, blocks: Blocks, class_counts: np.ndarray, seed: int) -> Sketch:
        """Sketch a bounded sample of each class, from the first block unless the class is too rare there."""
        (rows, labels), n_classes, random = blocks.first, len(class_counts), np.random.default_rng(seed)
        per_row = stored_values(rows).size // len(labels) + 1
        limit = min(max(_SKETCHED_VALUES // (per_row * n_classes), _FEWEST_SKETCHED), _MOST_SKETCHED)
        in_first = np.bincount(labels, minlength=n_classes)
        rare = in_first < np.minimum(class_counts, _FEWEST_SKETCHED)
        shares, samples = limit / np.maximum(np.where(rare, class_counts, in_first), 1), []
        for block in blocks.each(range(len(blocks) if rare.any() else 1)):
            chosen = np.flatnonzero(random.random(len(block.labels)) < shares[block.labels])
            samples.append((block.labels[chosen], *_entries(block.rows, chosen)))
            shares *= rare
        labels, lengths, features, values = map(np.concatenate, zip(*samples, strict=True))
        cells = np.repeat(labels.astype(np.int64), lengths) * rows.shape[1] + features
        cells, groups, counts = np.unique(cells, return_inverse=True, return_counts=True)
        means = np.bincount(groups, values) / counts
        deviations = np.sqrt(np.bincount(groups, (values - means[groups]) ** 2) / counts)
        kept = counts >= _FEWEST_ROWS
        whole = (*np.divmod(cells[kept], rows.shape[1]), counts[kept])
        return cls(
            np.bincount(labels, minlength=n_classes),
            *(array.astype(np.int32) for array in whole),
            *(array[kept].astype(np.float32) for array in (means, deviations)),
        )

    def merged(self, newer: Sketch) -> Sketch:
        """For each class, the sketch of more rows. `newer` may know more classes."""
        sizes = np.pad(self.sizes, (0, len(newer.sizes) - len(self.sizes)))
        replaced = newer.sizes > sizes
        old, new = ~replaced[self.classes], replaced[newer.classes]
        joined = (np.concatenate([a[old], b[new]]) for a, b in zip(self[1:], newer[1:], strict=True))
        return Sketch(np.maximum(sizes, newer.sizes), *joined)

    def rescaled(self, slope: np.ndarray, shift: np.ndarray) -> Sketch:
        """The sketch after the first features changed so that old values are `slope * new + shift`."""
        moved = np.flatnonzero(self.features < len(slope))
        moved = moved[slope[self.features[moved]] != 0]
        features, means, deviations = self.features[moved], self.means.copy(), self.deviations.copy()
        means[moved] = (means[moved] - shift[features]) / slope[features]
        deviations[moved] /= slope[features]
        return self._replace(means=means, deviations=deviations)

    def made_up(self, wanted: np.ndarray, n_features: int, seed: int) -> Block:
        """`wanted[c]` rows of each class c."""
        random, firsts = np.random.default_rng(seed), offsets_of(wanted)
        room = wanted[self.classes]
        repeats = random.binomial(room, np.minimum(self.counts / self.sizes[self.classes], 1))
        entries = np.repeat(np.arange(len(repeats)), repeats)
        # Each entry goes to a run of its class's rows that starts at random, so no row gets it twice.
        steps = np.arange(len(entries)) + (random.integers(2**31, size=len(repeats)))[entries]
        owners = firsts[self.classes[entries]] + steps % room[entries]
        entries = entries[np.argsort(owners, kind="stable")]
        values = random.normal(self.means[entries], self.deviations[entries]).astype(np.float32)
        indptr = offsets_of(np.bincount(owners, minlength=firsts[-1]))
        labels = np.repeat(np.arange(len(wanted)), wanted)
        return Block(sparse_rows(values, self.features[entries], indptr, n_features), labels)
