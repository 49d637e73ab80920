"""The columns of a table, what each is for, and how another table's columns match them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from rosenblatt.files.batches import InputError
from rosenblatt.files.names import name_key
from rosenblatt.files.wording import counted, listed

_TARGET_NAMES = ("label", "target", "class", "y")


class Role(StrEnum):
    """What a column is for."""

    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    TEXT = "text"
    ID = "id"
    IGNORED = "ignored"
    CONSTANT = "constant"
    TARGET = "target"


FEATURE_ROLES = (Role.NUMBER, Role.CATEGORY, Role.DATE, Role.TEXT)


@dataclass(frozen=True)
class TableOptions:
    """Overrides of the guesses about a table. A column is a name in any letter case or a position from 1."""

    target: str | int | None = None
    roles: Mapping[str | int, str] = field(default_factory=dict)
    """From column to "number", "category", "date", "text", "id" or "ignored"."""
    decimal_comma: bool | None = None
    day_first: bool | None = None
    force_classes: bool = False
    """Accept a target that looks continuous or like an id."""
    verbatim_labels: bool = False
    """Take labels as they are, with no trimming, merging of spellings or marks for a missing label."""


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    european: bool = False
    """Whether "1,234" has a decimal comma or "01/02/2024" has its day first."""
    guessed: bool = False
    """Whether nothing in the first rows showed which."""
    distinct_rows: int = 0
    """If the first rows were distinct integers, how many there were: the column may yet prove to be an id."""
    unit: str = ""
    """What a number column's cells may have before or after their number, in any letter case."""


@dataclass(frozen=True)
class Schema:
    """The columns of the training table, in its order. svmlight input has none."""

    columns: tuple[Column, ...] = ()
    has_header: bool = True
    verbatim_labels: bool = False

    @property
    def is_sparse(self) -> bool:
        return not self.columns

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def target(self) -> str | None:
        return next((column.name for column in self.columns if column.role == Role.TARGET), None)

    def having(self, *roles: Role) -> list[int]:
        return [i for i, column in enumerate(self.columns) if column.role in roles]

    def match(self, names: Sequence[str], has_header: bool, origin: str) -> list[int | None]:
        """Where each of these columns stands among `names`, or None."""
        if has_header:
            positions = _match_names(self.names, names)
            if self.has_header or any(positions[i] is not None for i in self.having(*FEATURE_ROLES)):
                return positions
        width = len(self.columns)
        if len(names) == width:
            return list(range(width))
        if len(names) == width - 1:
            (target,) = self.having(Role.TARGET)
            return [None if i == target else i - (i > target) for i in range(width)]
        raise InputError(
            f"{origin} has {counted(len(names), 'column')}, which can be matched only by position, "
            f"but the model needs {width - 1}, or {width} with the target"
        )


def _without_gaps(name: str) -> str:
    """The same for "Sepal Length", "sepal_length" and "Sepal.Length"."""
    return re.sub(r"[ _]|(?<=[^\W\d])[.-](?=[^\W\d])", "", name_key(name))


def _match_names(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Exact names pair first, then names that differ in case, then in gaps. Repeated names pair in order."""
    positions: list[int | None] = [None] * len(wanted)
    for normalise in (str, name_key, _without_gaps):
        taken = set(positions)
        free: dict[str, list[int]] = {}
        for position in reversed(range(len(names))):
            if position not in taken:
                free.setdefault(normalise(names[position]), []).append(position)
        for i, name in enumerate(wanted):
            if positions[i] is None and (candidates := free.get(normalise(name))):
                positions[i] = candidates.pop()
    return positions


def find_column(column: str | int, names: Sequence[str]) -> int:
    """The index of a column given by name or by position from 1. A name wins over a position."""
    if isinstance(column, str) and (found := _match_names([column], names)[0]) is not None:
        return found
    if str(column).strip().isdecimal() and 1 <= int(column) <= len(names):
        return int(column) - 1
    raise InputError(
        f"there is no column {column!r}: give a position from 1 to {len(names)} or one of {listed(list(names))}"
    )


def find_target(target: str | int | None, names: Sequence[str]) -> int:
    """The given column, else the only one with a usual name for a target, else the last."""
    if target is not None:
        return find_column(target, names)
    usual = [i for i, name in enumerate(names) if name_key(name) in _TARGET_NAMES]
    return usual[0] if len(usual) == 1 else len(names) - 1
