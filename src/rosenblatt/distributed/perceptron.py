"""`Perceptron.fit` on a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled.learning.layout import Rows, SparseRows
from rosenblatt.distributed.balance import is_lopsided, redistribute
from rosenblatt.distributed.cluster import Cluster, Remote
from rosenblatt.distributed.partitions import Labels, count_classes, partitions_of
from rosenblatt.distributed.rounds import Rounds, add_up, result_of
from rosenblatt.distributed.shards import Shard, blaming
from rosenblatt.estimators.inputs import checked_rows, learn_features, require_two_classes
from rosenblatt.estimators.perceptron import Perceptron, coef_dtype
from rosenblatt.estimators.reporting import epoch_bar, warn_of_count
from rosenblatt.training import fit as local
from rosenblatt.training.class_weights import weights_for_fit
from rosenblatt.training.examples import make_examples
from rosenblatt.training.learner import Learner, resolve_margin
from rosenblatt.training.mixing import Standing, seed_for
from rosenblatt.training.model import LinearModel
from rosenblatt.training.online import OnlineClassifier
from rosenblatt.training.settings import Settings
from rosenblatt.training.stopping import Report, Stopping, report_of
from rosenblatt.training.validation import draw_held


class _Facts(NamedTuple):
    """What the client learns of a partition."""

    census: tuple[np.ndarray, np.ndarray]
    features: dict[str, Any]
    dtype: np.dtype
    is_sparse: bool
    margin: float


@dataclass(frozen=True, repr=False, kw_only=True)
class _Read(Shard):
    """A partition whose labels are numbered among its own classes."""

    facts: _Facts


class _Plan(NamedTuple):
    settings: Settings
    n_classes: int
    class_weight: np.ndarray | None
    start: LinearModel | None


def fit_perceptron(cluster: Cluster, estimator: Perceptron, X: Any, y: Any) -> None:
    settings = estimator._settings()
    shards, facts, classes, counts = _load(cluster, estimator, settings, X, y)
    totals, features = counts.sum(axis=0), facts[0].features
    class_weight = weights_for_fit(estimator.class_weight, classes.tolist(), totals)
    start = estimator._start(classes, features["n_features_in_"], None, None)
    plan, n_rows = _Plan(settings, len(classes), class_weight, start), int(totals.sum())

    with epoch_bar(estimator.verbose, settings.max_iter) as on_progress:
        if len(shards) == 1:  # There is nothing to mix.
            learner, report = cluster.fetch(cluster.call(_fit_alone, plan, *shards))[0]
        else:
            rounds = _begin(cluster, plan, shards, facts, counts)
            del shards  # If the rows were redistributed, the workers can let go of these.
            rounds.on_round = (lambda stopping: on_progress(stopping.n_epochs)) if on_progress else None
            rounds.run("rest", settings.max_iter)
            shards, learner, report = list(rounds.shards), _finish(rounds), report_of([rounds.stopping])

    online = OnlineClassifier(learner, classes, np.result_type(*{each.dtype for each in facts}), report)
    online.n_visits = report.n_epochs * n_rows
    if estimator.class_weight == "balanced":
        online.counts = totals
    if report.cut_short:
        wrong = cluster.each(_count_mistakes, shards, cluster.call(_hold, online.model()))
        warn_of_count(int(*cluster.fetch(cluster.reduce(add_up, wrong))), n_rows, settings.max_iter)
    estimator._adopt(online, features)


def _load(
    cluster: Cluster, estimator: Perceptron, settings: Settings, X: Any, y: Any
) -> tuple[list[Remote], list[_Facts], np.ndarray, np.ndarray]:
    """The shards and their facts, the classes, and the (shards, classes) row counts."""
    partitions = partitions_of(cluster, estimator, X, y)
    read = cluster.map(_read, [(each.origin, each.X, each.y) for each in partitions], settings)
    kept = cluster.keep(*read, *cluster.each(_facts_of, read))
    facts = cluster.fetch(*kept[len(read) :])
    for partition, each in zip(partitions, facts, strict=True):
        if _columns(each) != _columns(facts[0]):
            raise ValueError(f"The columns of {partition.origin} differ from those of {partitions[0].origin}.")
    classes, counts = count_classes([each.census for each in facts])
    require_two_classes(classes)
    shards = [
        each if own.all() else cluster.call(_number, classes, each) for each, own in zip(kept, counts, strict=False)
    ]
    return cluster.keep(*shards), facts, classes, counts


def _begin(cluster: Cluster, plan: _Plan, shards: list[Remote], facts: Sequence[_Facts], counts: np.ndarray) -> Rounds:
    settings, sizes = plan.settings, counts.sum(axis=1)
    n_rows = int(sizes.sum())
    if is_lopsided(counts):
        shards = redistribute(cluster, shards)
    if settings.early_stopping:
        shards = cluster.map(_hold_out, list(enumerate(shards)), settings)
        n_rows = max(round(n_rows * (1 - settings.validation_fraction)), 1)
    margin = float(np.average([each.margin for each in facts], weights=sizes))
    shape = facts[0].features["n_features_in_"], facts[0].is_sparse
    standing = cluster.call(_first_standing, plan, *shape, margin, n_rows)
    return Rounds(cluster, shards, standing, Stopping(settings, n_rows), plan.class_weight)


def _finish(rounds: Rounds) -> Learner:
    cluster, settings = rounds.cluster, rounds.stopping.settings
    learner = cluster.call(result_of, rounds.standing)
    if settings.average == "auto" and settings.keeps_mean:
        erring = cluster.each(_last_weights_err, rounds.shards, learner)
        learner = cluster.call(_choose_weights, learner, *cluster.narrow(add_up, erring))
    return cluster.fetch(learner)[0]


def _columns(facts: _Facts) -> tuple[int, list[str]]:
    return facts.features["n_features_in_"], list(facts.features.get("feature_names_in_", ()))


def _read(settings: Settings, origin: str, X: Any, y: Any) -> _Read:
    labels, probe = Labels.of(origin, X, y), Perceptron()
    with blaming(origin):
        rows: Rows = checked_rows(probe, X)
        margin = resolve_margin(settings, make_examples(rows, labels.numbers, len(labels.classes)))
        features = learn_features(probe, X, rows)
    facts = _Facts(labels.census(), features, coef_dtype(X, rows), isinstance(rows, SparseRows), margin)
    return _Read(rows, labels.numbers, origin, facts=facts)


def _facts_of(read: _Read) -> _Facts:
    return read.facts


def _number(classes: np.ndarray, read: _Read) -> Shard:
    return replace(read, labels=Labels(read.facts.census[0], read.labels).among(classes))


def _hold_out(settings: Settings, position: int, shard: Shard) -> Shard:
    held = draw_held(shard.labels, settings.validation_fraction, seed_for(settings.seed, position))
    return shard.holding(np.flatnonzero(held))


def _fit_alone(plan: _Plan, shard: Shard) -> tuple[Learner, Report]:
    with blaming(shard.origin):
        return local.fit(
            shard.rows, shard.labels, plan.n_classes, plan.settings, class_weight=plan.class_weight, start=plan.start
        )


def _first_standing(plan: _Plan, n_features: int, sparse: bool, margin: float, n_rows: int) -> Standing:
    settings = plan.settings
    state = Learner.blank(replace(settings, average=settings.keeps_mean), plan.n_classes, n_features, sparse).state
    if plan.start is not None:
        state.start_from(plan.start)
    return Standing.start(Learner(settings, plan.n_classes, state, margin), n_rows)


def _last_weights_err(learner: Learner, shard: Shard) -> bool:
    return local.has_mistake(learner.state.model(mean=False), shard.examples(learner.n_classes, visit="rest"))


def _choose_weights(learner: Learner, *erring: int) -> Learner:
    """What `average="auto"` comes to."""
    if any(erring):
        return learner
    return Learner(learner.settings, learner.n_classes, learner.state.copy(averaged=False), learner.margin)


def _hold(model: LinearModel) -> LinearModel:
    """Put the model in the graph once, rather than in every task that needs it."""
    return model


def _count_mistakes(model: LinearModel, shard: Shard) -> int:
    return int(np.count_nonzero(model.predict(shard.rows) != shard.labels))
