"""A learner in a model file. The names here are the format's, so they stay whatever the learner calls things."""

import numpy as np

from rosenblatt.compiled.learning import layout
from rosenblatt.files.parts import Arrays, Facts, Parts
from rosenblatt.files.stored_values import restore_value, store_value
from rosenblatt.training.learner import Learner, count_units
from rosenblatt.training.settings import Settings
from rosenblatt.training.state import State

_SETTINGS = (
    "penalty", "alpha", "l1_ratio", "fit_intercept", "max_iter", "tol", "shuffle", "eta0",
    "early_stopping", "validation_fraction", "n_iter_no_change", "average", "margin", "multiclass",
)  # fmt: skip
_CLOCK = {"scale": layout.SCALE, "mass": layout.MASS, "visits": layout.VISITS, "l1_total": layout.L1_TOTAL}
_UNITS = {"bias": layout.BIAS, "bias_lag": layout.BIAS_LAG, "earlier_visits": layout.EARLIER_VISITS}


def store_learner(learner: Learner) -> tuple[Facts, Arrays]:
    state, settings = learner.state, learner.settings
    facts = {
        "settings": {name: store_value(getattr(settings, name), name) for name in _SETTINGS},
        "seed": int(settings.seed),
        "margin": None if learner.margin is None else float(learner.margin),
        "averaged": bool(state.averaged),
        **{name: float(state.clock[slot]) for name, slot in _CLOCK.items()},
    }
    return facts, {
        **state.planes(),
        **{name: state.units[row] for name, row in _UNITS.items()},
        "stream": learner.stream,
    }


def restore_learner(parts: Parts, n_classes: int) -> Learner:
    stored = parts.section("settings")
    values = {name: restore_value(stored.fact(name), nested=True) for name in _SETTINGS}
    settings = Settings(**values, seed=parts.count("seed", high=2**64))
    n_units, averaged = count_units(n_classes), parts.fact("averaged", bool)
    kept = {"weights": True, "lag": averaged, "paid": settings.l1_step}
    planes = {name: parts.array(name, np.float64, n_units, "features") for name in kept if kept[name]}
    weights = planes["weights"]
    parts.require(weights.size, "weights")

    state = State(n_units, weights.shape[1], averaged, settings.l1_step, by_feature=not weights.flags.c_contiguous)
    for name, plane in state.planes().items():
        plane[:] = planes[name]
    for name, row in _UNITS.items():
        state.units[row] = parts.array(name, np.float64, n_units)
    for name, slot in _CLOCK.items():
        state.clock[slot] = parts.number(name, 0)
    parts.require(0 < state.clock[layout.SCALE] <= 1, "scale")
    parts.require((state.units[layout.EARLIER_VISITS] >= 0).all(), "earlier_visits")

    learner = Learner(settings, n_classes, state, parts.number("margin", 0) if parts.has("margin") else None)
    learner.stream = parts.array("stream", np.uint64, 1).copy()
    return learner
