"""A table model as the facts and arrays of a model file, and back. docs/model-files.md says what they mean.

The compiled loops trust these arrays, so everything that comes back is checked first.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from rosenblatt.files.parts import LARGEST_COUNT, Arrays, Facts, Parts, lie_between, within
from rosenblatt.files.stored_learner import restore_learner, store_learner
from rosenblatt.tables.calibration import Calibration
from rosenblatt.tables.course import HeldOut
from rosenblatt.tables.encoder import Encoder
from rosenblatt.tables.keys import Names
from rosenblatt.tables.labels import MAX_CLASSES, Classes
from rosenblatt.tables.rehearsal import Sketch
from rosenblatt.tables.scaler import Scaler
from rosenblatt.tables.schema import Column, Role, Schema
from rosenblatt.tables.statistics import number_owners

if TYPE_CHECKING:
    from rosenblatt.tables.model import TableModel

# Each array's type and shape. A word stands for a length that all its uses share.
_ARRAYS: dict[str, dict[str, tuple[Any, ...]]] = {
    "scaler": {
        "centres": (np.float64, "numbers"),
        "factors": (np.float64, "numbers"),
        "bounds": (np.float64, 2, "numbers"),
        "flagged": (np.int64, "flags"),
        "moments": (np.float64, 5, "numbers"),
        "fixed": (np.bool_, "numbers"),
    },
    "tokens": {"keys": (np.uint64, "tokens"), "counts": (np.float64, "tokens"), "factors": (np.float32, "tokens")},
    "names": {"data": (np.uint8, "bytes"), "spans": (np.int64, "tokens", 3)},
    "sketch": {
        "sizes": (np.int64, "classes"),
        "classes": (np.int32, "entries"),
        "features": (np.int32, "entries"),
        "counts": (np.int32, "entries"),
        "means": (np.float32, "entries"),
        "deviations": (np.float32, "entries"),
    },
}


def to_state(model: TableModel) -> tuple[Facts, Arrays]:
    encoder, held_out = model.encoder, model.held_out
    learner_facts, learner_arrays = store_learner(model.learner)
    facts = {
        "columns": [
            {
                "name": column.name,
                "role": column.role.value,
                "european": bool(column.european),
                "guessed": bool(column.guessed),
                "distinct_rows": int(column.distinct_rows),
                "unit": column.unit,
            }
            for column in model.schema.columns
        ],
        "has_header": bool(model.schema.has_header),
        "verbatim_labels": bool(model.schema.verbatim_labels),
        "classes": model.classes.names,
        "epochs": int(model.epochs),
        "calibration": {"sharpness": float(model.calibration.sharpness), "offset": float(model.calibration.offset)},
        "held_out": held_out
        and {
            "accuracy": float(held_out.accuracy),
            "baseline": float(held_out.baseline),
            "n_rows": int(held_out.n_rows),
            "n_folds": int(held_out.n_folds),
        },
        "learner": learner_facts,
    }
    arrays = {"class_counts": np.asarray(model.class_counts, np.int64), **within("learner", learner_arrays)}
    owners = {"scaler": encoder.scaler, "tokens": encoder, "names": encoder.names, "sketch": model.sketch}
    for group, forms in _ARRAYS.items():
        arrays |= within(group, {name: np.asarray(getattr(owners[group], name), forms[name][0]) for name in forms})
    return facts, arrays


def from_state(facts: Facts, arrays: Arrays) -> dict[str, Any]:
    """The fields of a `TableModel`. A part that is missing or does not fit the others raises a ValueError."""
    parts = Parts(facts, arrays)
    schema = _schema(parts)
    names = parts.items("classes", str)
    parts.require(1 <= len(names) <= MAX_CLASSES, "classes")
    classes = Classes(names, schema.verbatim_labels)
    parts.require(classes.are_distinct(), "classes")
    counts = parts.array("class_counts", np.int64, parts.lengths.setdefault("classes", len(classes)))
    parts.require(lie_between(counts, 1, LARGEST_COUNT // MAX_CLASSES), "class_counts")

    encoder = _encoder(parts, schema, int(counts.sum()))
    parts.lengths["features"] = encoder.n_features
    learner = restore_learner(parts.section("learner"), len(classes))
    parts.require(learner.state.averaged and learner.settings.margin != "auto", "learner")
    calibration = parts.section("calibration")
    return {
        "encoder": encoder,
        "classes": classes,
        "class_counts": counts,
        "learner": learner,
        "epochs": parts.count("epochs", 1),
        "calibration": Calibration(calibration.number("sharpness", 0), calibration.number("offset")),
        "held_out": _held_out(parts.section("held_out")) if parts.has("held_out") else None,
        "sketch": _sketch(parts),
    }


def _group(parts: Parts, group: str) -> dict[str, Any]:
    return {name: np.ascontiguousarray(parts.array(f"{group}.{name}", *form)) for name, form in _ARRAYS[group].items()}


def _schema(parts: Parts) -> Schema:
    columns = tuple(
        Column(
            column.fact("name", str),
            Role(column.fact("role", str)),
            column.fact("european", bool),
            column.fact("guessed", bool),
            column.count("distinct_rows"),
            column.fact("unit", str),
        )
        for column in parts.sections("columns")
    )
    schema = Schema(columns, parts.fact("has_header", bool), parts.fact("verbatim_labels", bool))
    parts.require(not any("\\" in column.unit for column in columns), "columns")  # A unit goes into a pattern.
    parts.require(schema.is_sparse or len(schema.having(Role.TARGET)) == 1, "columns")
    return schema


def _encoder(parts: Parts, schema: Schema, n_rows: int) -> Encoder:
    if not schema.is_sparse:
        parts.lengths["numbers"] = len(number_owners(schema))
    scaler, names = Scaler(**_group(parts, "scaler")), Names(**_group(parts, "names"))
    parts.require(lie_between(scaler.flagged, 0, -1 if schema.is_sparse else len(scaler.centres) - 1), "scaler.flagged")
    starts, ends, columns = names.spans.T
    parts.require(((starts >= 0) & (starts <= ends) & (ends <= len(names.data))).all(), "names.spans")
    with_tokens = [0] if schema.is_sparse else schema.having(Role.NUMBER, Role.CATEGORY, Role.TEXT)
    parts.require(np.isin(columns, with_tokens).all(), "names.spans")

    encoder = Encoder(schema, n_rows, scaler, names=names, **_group(parts, "tokens"))
    distinct = len(encoder.index) == len(encoder.keys)
    parts.require(distinct and scaler.width <= encoder.first_token + len(encoder.keys), "tokens.keys")
    parts.require((encoder.counts >= 0).all(), "tokens.counts")
    parts.require((encoder.factors[encoder.texts >= 0] > 0.5).all(), "tokens.factors")  # A text is divided by them.
    return encoder


def _held_out(parts: Parts) -> HeldOut:
    shares = parts.number("accuracy", 0, 1), parts.number("baseline", 0, 1)
    return HeldOut(*shares, parts.count("n_rows"), parts.count("n_folds"))


def _sketch(parts: Parts) -> Sketch:
    sketch = Sketch(**_group(parts, "sketch"))
    parts.require(lie_between(sketch.classes, 0, parts.lengths["classes"] - 1), "sketch.classes")
    parts.require(lie_between(sketch.features, 0, parts.lengths["features"] - 1), "sketch.features")
    parts.require((sketch.sizes[sketch.classes] > 0).all(), "sketch.sizes")
    parts.require((sketch.counts >= 0).all() and (sketch.deviations >= 0).all(), "sketch")
    return sketch
