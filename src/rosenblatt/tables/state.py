"""A table model as JSON-able facts and plain arrays, and back.

The compiled loops trust these arrays, so everything that comes back is checked first.
"""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from rosenblatt.tables.calibration import Calibration
from rosenblatt.tables.course import HeldOut
from rosenblatt.tables.encoder import Encoder
from rosenblatt.tables.keys import Names
from rosenblatt.tables.labels import Classes
from rosenblatt.tables.rehearsal import Sketch
from rosenblatt.tables.scaler import Scaler
from rosenblatt.tables.schema import Column, Role, Schema
from rosenblatt.tables.statistics import number_owners
from rosenblatt.training.learner import Learner

if TYPE_CHECKING:
    from rosenblatt.tables.model import TableModel

# Each array's type and shape. A word stands for a length that all its uses share.
_ARRAYS: dict[str, tuple[type, tuple[int | str, ...]]] = {
    "class_counts": (np.int64, ("classes",)),
    "scaler.centres": (np.float64, ("numbers",)),
    "scaler.factors": (np.float64, ("numbers",)),
    "scaler.bounds": (np.float64, (2, "numbers")),
    "scaler.flagged": (np.int64, ("flags",)),
    "scaler.moments": (np.float64, (5, "numbers")),
    "scaler.fixed": (np.bool_, ("numbers",)),
    "tokens.keys": (np.uint64, ("tokens",)),
    "tokens.counts": (np.float64, ("tokens",)),
    "tokens.factors": (np.float32, ("tokens",)),
    "names.data": (np.uint8, ("bytes",)),
    "names.spans": (np.int64, ("tokens", 3)),
    "sketch.sizes": (np.int64, ("classes",)),
    "sketch.classes": (np.int32, ("entries",)),
    "sketch.features": (np.int32, ("entries",)),
    "sketch.counts": (np.int32, ("entries",)),
    "sketch.means": (np.float32, ("entries",)),
    "sketch.deviations": (np.float32, ("entries",)),
}


def to_state(model: TableModel) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    encoder, (learner_facts, learner_arrays) = model.encoder, model.learner.to_parts()
    facts = {
        "columns": [asdict(column) | {"role": column.role.value} for column in model.schema.columns],
        "has_header": model.schema.has_header,
        "verbatim_labels": model.schema.verbatim_labels,
        "classes": model.classes.names,
        "epochs": int(model.epochs),
        "calibration": model.calibration._asdict(),
        "held_out": model.held_out and model.held_out._asdict(),
        "learner": learner_facts,
    }
    groups = {
        "scaler": vars(encoder.scaler),
        "tokens": {"keys": encoder.keys, "counts": encoder.counts, "factors": encoder.factors},
        "names": encoder.names._asdict(),
        "sketch": model.sketch._asdict(),
        "learner": learner_arrays,
    }
    arrays = {f"{group}.{name}": array for group, members in groups.items() for name, array in members.items()}
    return facts, arrays | {"class_counts": model.class_counts}


def from_state(facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """The fields of a `TableModel`."""
    try:
        return _fields(facts, arrays)
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"The table model is damaged: {cause}") from error


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} cannot be right")


def _within(array: np.ndarray, limit: int) -> bool:
    return bool(((array >= 0) & (array < limit)).all())


def _fields(facts: dict[str, Any], stored: dict[str, np.ndarray]) -> dict[str, Any]:
    columns = tuple(Column(**column | {"role": Role(column["role"])}) for column in facts["columns"])
    schema = Schema(columns, bool(facts["has_header"]), bool(facts["verbatim_labels"]))
    _require(all(isinstance(name, str) for name in (*schema.names, *facts["classes"])), "names")
    _require(schema.is_sparse or len(schema.having(Role.TARGET)) == 1, "target")
    classes = Classes(facts["classes"], schema.verbatim_labels)
    _require(classes.are_distinct(), "classes")

    lengths = {"classes": len(classes)} | ({} if schema.is_sparse else {"numbers": len(number_owners(schema))})
    arrays = {name: array for name, array in stored.items() if name.startswith("learner.")}
    for name, (dtype, axes) in _ARRAYS.items():
        array = stored[name]
        _require(array.dtype == dtype and array.ndim == len(axes) and np.isfinite(array).all(), name)
        for axis, length in zip(axes, array.shape, strict=True):
            _require(length == (lengths.setdefault(axis, length) if isinstance(axis, str) else axis), name)
        arrays[name] = np.require(array, requirements=["C", "W"])

    def group(prefix: str) -> dict[str, Any]:
        return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}

    counts, names, sketch = arrays["class_counts"], Names(**group("names.")), Sketch(**group("sketch."))
    encoder = Encoder(schema, int(counts.sum()), Scaler(**group("scaler.")), names=names, **group("tokens."))
    learner = Learner.from_parts(facts["learner"], group("learner."))
    _require(len(counts) and (counts > 0).all(), "class_counts")
    _require(_within(encoder.scaler.flagged, 0 if schema.is_sparse else lengths["numbers"]), "scaler.flagged")
    _require(len(encoder.index) == len(encoder.keys) and encoder.scaler.width <= encoder.n_features, "tokens")
    starts, ends, owners = names.spans.T
    _require(_within(ends, len(names.data) + 1) and _within(ends - starts, len(names.data) + 1), "names.spans")
    _require(_within(starts, len(names.data) + 1) and _within(owners, max(len(columns), 1)), "names.spans")
    _require(_within(sketch.classes, len(classes)) and _within(sketch.features, encoder.n_features), "sketch")
    _require((learner.n_classes, learner.state.n_features) == (len(classes), encoder.n_features), "weights")
    _require(learner.state.averaged and learner.settings.margin != "auto", "learner")
    calibration = Calibration(**facts["calibration"])
    _require(calibration.sharpness > 0 and np.isfinite(calibration).all(), "calibration")
    _require(facts["epochs"] >= 1, "epochs")
    return {
        "encoder": encoder,
        "classes": classes,
        "class_counts": counts,
        "learner": learner,
        "epochs": int(facts["epochs"]),
        "calibration": calibration,
        "held_out": facts["held_out"] and HeldOut(**facts["held_out"]),
        "sketch": sketch,
    }
