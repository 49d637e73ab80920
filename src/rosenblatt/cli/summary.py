"""What `train`, `update` and `inspect` say about a table model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rosenblatt.cli.printing import percent, table
from rosenblatt.files.wording import counted, listed

if TYPE_CHECKING:
    from rosenblatt.tables.model import TableModel

_MOST_COLUMNS_SHOWN = 30


def facts_of(model: TableModel) -> dict[str, Any]:
    held_out = model.held_out
    return {
        "rows": int(model.encoder.n_rows),
        "target": model.schema.target,
        "classes": model.classes.names,
        "features": model.encoder.n_features,
        "epochs": int(model.epochs),
        "roles": {name: role.value for name, role in model.roles},
        "accuracy": held_out and held_out.accuracy,
        "baseline": held_out and held_out.baseline,
        "held_out_rows": held_out.n_rows if held_out else 0,
    }


def role_lines(model: TableModel) -> list[str]:
    """A line for each column, or in a wide table for each role, and then an empty one."""
    if not model.roles:
        return []
    if len(model.roles) <= _MOST_COLUMNS_SHOWN:
        return [*table([("column", "role"), *model.roles], text_columns=2), ""]
    by_role: dict[str, list[str]] = {}
    for name, role in model.roles:
        by_role.setdefault(role, []).append(name)
    return [*(f"{role}: {listed(names)}" for role, names in by_role.items()), ""]


def size_line(model: TableModel) -> str:
    rows, features = counted(model.encoder.n_rows, "row"), counted(model.encoder.n_features, "feature")
    return f"Learned from {rows} with {features}. Classes: {listed(model.classes.names)}."


def score_lines(model: TableModel) -> list[str]:
    if (held_out := model.held_out) is None:
        return []
    how = f"{held_out.n_folds}-fold cross-validation" if held_out.n_folds > 1 else counted(held_out.n_rows, "row")
    return [
        f"Held-out accuracy: {percent(held_out.accuracy)} ({how}). Majority baseline: {percent(held_out.baseline)}."
    ]
