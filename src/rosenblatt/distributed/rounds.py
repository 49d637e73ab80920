"""Rounds of parameter mixing as tasks. The fit stays on the workers, and the client sees only its tallies.

standing -> shared weights -> a pass over each shard -> outcomes, added in a tree -> next standing
"""

from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from dask.task_spec import List

from rosenblatt.distributed.cluster import Cluster, Remote
from rosenblatt.distributed.shards import Shard, Visit, blaming
from rosenblatt.training.learner import Learner
from rosenblatt.training.mixing import Outcome, Shared, Standing, add_outcomes, make_pass, seed_for
from rosenblatt.training.stopping import Stopping
from rosenblatt.training.validation import require_held, unit_accuracy

# Rounds are sent ahead so that none waits for the client. Those after the fit's end pass nothing along.
_MOST_ROUNDS_AHEAD, _MOST_PASSES_AHEAD = 10, 400

# Under the position of the first shard behind each, so that the order of a sum is not that of the workers.
Outcomes = dict[int, Outcome]
# A bundle's outcomes in a round, and from the first bundle also the standing before that round.
_Step = tuple[Any, Outcomes]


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
        self.standing, *self.shards = cluster.keep(self.standing, *self.shards)
        while self.stopping.live.any() and (done := self.stopping.n_epochs) < until:
            branches = cluster.bundles(self.shards)  # Anew each time, since workers come and go.
            numbers = range(done, min(done + self.stopping.horizon, done + most, until))
            if len(branches) == 1 and not self.stopping.settings.early_stopping:
                self.standing = self._rounds_side_by_side(branches[0], numbers, visit)
            else:
                for number in numbers:
                    self.standing = self._round(branches, number, visit)
            watcher = cluster.call(_stopping_of, self.standing)
            self.standing, watcher = cluster.keep(self.standing, watcher)
            (self.stopping,) = cluster.fetch(watcher)
            if self.on_round:
                self.on_round(self.stopping)

    def _with_shards(self, bundles: list[list[int]]) -> list[tuple]:
        return [(bundle, *(self.shards[i] for i in bundle)) for bundle in bundles]

    def _rounds_side_by_side(self, bundles: list[list[int]], numbers: range, visit: Visit) -> Remote:
        """With a single branch, each bundle mixes for itself. The sums are the same, and a round takes one step."""
        cluster, parts = self.cluster, self._with_shards(bundles)
        if len(parts) == 1:  # It waits for no other, so one task makes all the rounds.
            return cluster.call(_all_steps, self.standing, self.class_weight, visit, numbers, *parts[0])
        steps = cluster.map(_first_step, parts, self.standing, self.class_weight, visit, numbers[0])
        for number in numbers[1:]:
            steps = cluster.map(_next_step, parts, List(*steps), self.class_weight, visit, number)
        return cluster.call(_after, List(*steps))

    def _round(self, branches: list[list[list[int]]], number: int, visit: Visit) -> Remote:
        cluster, shared = self.cluster, self.cluster.call(_share, self.standing)
        bundles = self._with_shards([bundle for branch in branches for bundle in branch])
        outcomes = cluster.map(_learn, bundles, shared, self.class_weight, visit, number)
        if len(branches) > 1:
            passes = iter(outcomes)
            sums = cluster.map(_add, [[next(passes) for _ in branch] for branch in branches])
            outcomes = list(cluster.narrow(_add, sums))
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
    shared: Shared | None, class_weight: np.ndarray | None, visit: Visit, number: int, bundle: list[int], *shards: Shard
) -> Outcomes:
    outcomes = {}
    if shared is not None:
        for position, shard in zip(bundle, shards, strict=True):
            with blaming(shard.origin):
                examples = shard.examples(shared.n_classes, class_weight, visit)
                outcomes[position] = make_pass(shared, examples, seed_for(shared.settings.seed, position, number))
    return outcomes


def _add(*parts: Outcomes) -> Outcomes:
    outcomes = ChainMap(*parts)
    return {min(outcomes): add_outcomes(*(outcomes[position] for position in sorted(outcomes)))} if outcomes else {}


def _mix(standing: Standing, *parts: Outcomes) -> tuple[Standing, np.ndarray | None]:
    """The mixed fit and the round's tally, which is None if the fit was already over."""
    outcome = _add(*parts).get(0)
    return (standing, None) if outcome is None else (standing.mixed(outcome), outcome.tally)


def _conclude(standing: Standing, *parts: Outcomes) -> Standing:
    mixed, tally = _mix(standing, *parts)
    return mixed if tally is None else mixed.judged(tally)


def _first_step(
    standing: Standing, class_weight: np.ndarray | None, visit: Visit, number: int, bundle: list[int], *shards: Shard
) -> _Step:
    return standing if 0 in bundle else None, _learn(_share(standing), class_weight, visit, number, bundle, *shards)


def _next_step(steps: list[_Step], *arguments: Any) -> _Step:
    return _first_step(_after(steps), *arguments)


def _all_steps(
    standing: Standing, class_weight: np.ndarray | None, visit: Visit, numbers: range, *part: Any
) -> Standing:
    for number in numbers:
        standing = _after([_first_step(standing, class_weight, visit, number, *part)])
    return standing


def _after(steps: list[_Step]) -> Standing:
    return _conclude(steps[0][0], *(outcomes for _, outcomes in steps))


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
