"""Giving every partition its share of every class. A pass over a single class teaches a perceptron nothing."""

import operator
from collections.abc import Sequence

import numpy as np

from rosenblatt.distributed.cluster import FAN_IN, Cluster, Remote
from rosenblatt.distributed.shards import Shard, blaming, join_shards
from rosenblatt.training.rows import check_values

_MISPLACED_SHARE = 0.15


def is_lopsided(counts: np.ndarray) -> bool:
    """Whether some class lies far from where the rows lie, given the (partitions, classes) row counts."""
    shares, totals = counts.sum(axis=1) / counts.sum(), counts.sum(axis=0)
    misplaced = np.abs(counts / totals - shares[:, None]).sum(axis=0) / 2
    # Shuffled rows come to about 0.4 of this.
    chance = np.sqrt(shares * (1 - shares)).sum() / np.sqrt(totals)
    return bool((misplaced > _MISPLACED_SHARE + chance).any())


def redistribute(cluster: Cluster, shards: Sequence[Remote]) -> list[Remote]:
    """Deal the rows of each class evenly to as many new shards, keeping their order.

    A shard is cut into only a few piles at a time, and those are dealt on, because cutting each of P shards into
    P pieces would take P * P tasks.
    """
    n_targets, n_piles = len(shards), min(len(shards), FAN_IN)
    cuts = cluster.map(_cut, [(shard, turn) for turn, shard in enumerate(shards)], n_targets, n_piles)
    dealt: list[Remote] = []
    for pile in range(n_piles):
        pieces = cluster.map(operator.getitem, [(cut, pile) for cut in cuts])
        share = len(range(pile, n_targets, n_piles))
        joined = cluster.map(join_shards, [pieces[first::share] for first in range(share)])
        dealt += joined if share == 1 else redistribute(cluster, joined)
    return dealt


def _cut(n_targets: int, n_piles: int, shard: Shard, turn: int) -> list[Shard]:
    with blaming(shard.origin):
        check_values(shard.rows)  # Afterwards a bad row could no longer be traced.
    piles = np.empty(len(shard.labels), np.int64)
    piles[np.argsort(shard.labels, kind="stable")] = (turn + np.arange(len(piles))) % n_targets % n_piles
    return [shard.take(np.flatnonzero(piles == pile)) for pile in range(n_piles)]
