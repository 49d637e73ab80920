"""Rounds of parameter mixing as tasks. The fit stays on the workers, and the client sees only its tallies.

standing -> shared weights -> a pass over each shard -> outcomes, added in a tree -> next standing
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rosenblatt.distributed.cluster import Cluster, Remote
from rosenblatt.distributed.shards import Shard, Visit, blaming
from rosenblatt.training.learner import Learner
from rosenblatt.training.mixing import Outcome, Shared, Standing, add_outcomes, make_pass, seed_for
from rosenblatt.training.stopping import Stopping
from rosenblatt.training.validation import require_held, unit_accuracy

# Rounds are sent ahead so that none waits for the client. Those after the fit's end pass None along.
_MOST_ROUNDS_AHEAD, _MOST_PASSES_AHEAD = 10, 400


@dataclass
class Rounds:
    """A fit under way. `on_round` hears from the `Stopping` now and then."""

    cluster: Cluster
    shards: Sequence[Remote]
    standing: Remote
    stopping: Stopping
    class_weight: np.ndarray | None = None
    on_round: Callable[[Stopping], None] | None = None

    def run(self, visit: Visit, until: int) -> None:
        """Go on until the fit is over or has had `until` rounds."""
        cluster, most = self.cluster, min(_MOST_ROUNDS_AHEAD, _MOST_PASSES_AHEAD // len(self.shards) + 1)
        while self.stopping.live.any() and (done := self.stopping.n_epochs) < until:
            for number in range(done, min(done + self.stopping.horizon, done + most, until)):
                self.standing = self._round(number, visit)
            watcher = cluster.call(_stopping_of, self.standing)
            self.standing, watcher, *self.shards = cluster.keep(self.standing, watcher, *self.shards)
            (self.stopping,) = cluster.fetch(watcher)
            if self.on_round:
                self.on_round(self.stopping)

    def _round(self, number: int, visit: Visit) -> Remote:
        cluster, shared = self.cluster, self.cluster.call(_share, self.standing)
        outcomes = cluster.map(_learn, list(enumerate(self.shards)), shared, self.class_weight, visit, number)
        outcomes = list(cluster.narrow(_add, outcomes))
        if not self.stopping.settings.early_stopping:
            return cluster.call(_conclude, self.standing, *outcomes)
        mixed = cluster.call(_mix, self.standing, *outcomes)
        scores = cluster.each(_validate, self.shards, mixed)
        return cluster.call(_judge, mixed, *cluster.narrow(add_up, scores))


def add_up(*values: np.ndarray) -> np.ndarray:
    return np.sum(values, axis=0)


def result_of(standing: Standing) -> Learner:
    return standing.result


def _stopping_of(standing: Standing) -> Stopping:
    return standing.stopping


def _share(standing: Standing) -> Shared | None:
    return None if standing.is_over else standing.shared()


def _learn(
    shared: Shared | None, class_weight: np.ndarray | None, visit: Visit, number: int, position: int, shard: Shard
) -> Outcome | None:
    if shared is None:
        return None
    with blaming(shard.origin):
        examples = shard.examples(shared.n_classes, class_weight, visit)
        return make_pass(shared, examples, seed_for(shared.settings.seed, position, number))


def _add(*outcomes: Outcome) -> Outcome | None:
    return None if outcomes[0] is None else add_outcomes(*outcomes)


def _mix(standing: Standing, *outcomes: Outcome) -> tuple[Standing, np.ndarray | None]:
    """The mixed fit and the round's tally, which is None if the fit was already over."""
    outcome = _add(*outcomes)
    return (standing, None) if outcome is None else (standing.mixed(outcome), outcome.tally)


def _conclude(standing: Standing, *outcomes: Outcome) -> Standing:
    mixed, tally = _mix(standing, *outcomes)
    return mixed if tally is None else mixed.judged(tally)


def _validate(mixed: tuple[Standing, np.ndarray | None], shard: Shard) -> np.ndarray:
    """The rows held out, followed by how many of them each unit gets right."""
    standing, n_held = mixed[0], len(shard.held)
    if not n_held:
        return np.zeros(1 + len(standing.stopping.live))
    with blaming(shard.origin):
        accuracy = unit_accuracy(standing.learner, shard.examples(standing.learner.n_classes), shard.held, None)
    return np.round(n_held * np.append(1, accuracy))


def _judge(mixed: tuple[Standing, np.ndarray | None], *scores: np.ndarray) -> Standing:
    (standing, tally), total = mixed, add_up(*scores)
    require_held(total[0])
    return standing if tally is None else standing.judged(tally, total[1:] / total[0])
