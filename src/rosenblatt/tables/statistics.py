"""What is gathered while batches are parsed. All of it merges, and none of it grows with the rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.features.totals import measure_columns
from rosenblatt.files.wording import counted
from rosenblatt.tables.calendar import DATE_PARTS
from rosenblatt.tables.keys import Names, Tally
from rosenblatt.tables.labels import LabelCounts
from rosenblatt.tables.notes import Note
from rosenblatt.tables.parsed import Parsed
from rosenblatt.tables.schema import Role, Schema

_MOST_TOKENS, _MOST_INDICES = 1_000_000, 3_500_000
_MOST_NOTES = 10

_REMARKS = {
    "unreadable cells": "Column {column!r} has {cells} without a {role}, taken as missing ({value!r} at {place}).",
    "unseen categories": (
        "Column {column!r} has {cells} with a value that the model never saw, which counts for nothing "
        "({value!r} at {place})."
    ),
    "units": (
        "Column {column!r} has numbers with a unit, such as {value!r} ({place}), and is taken as {role}. "
        "With one unit throughout they would count as numbers."
    ),
    "marked numbers": (
        "Column {column!r} has numbers in quotes, such as {value!r} ({place}), and is taken as {role}. "
        "Without the quotes they would count as numbers."
    ),
    "unread dates": (
        "Column {column!r} seems to hold dates in a spelling that is not read, such as {value!r} ({place}), and is "
        "taken as {role}. Written as 2024-01-31 09:30 they would count as dates."
    ),
    "year first": (
        "In column {column!r}, {value!r} ({place}) was read with the year last. "
        "If the year comes first, write it with four digits."
    ),
    "ambiguous number": (
        "In column {column!r}, {value!r} ({place}) was read with a decimal point. "
        "If the table has decimal commas, give --decimal-comma (in Python, decimal_comma=True)."
    ),
    "ambiguous date": (
        "In column {column!r}, {value!r} ({place}) was read with the {order} first. "
        "If that is wrong, give --day-first or --month-first (in Python, day_first)."
    ),
}


def number_owners(schema: Schema) -> np.ndarray:
    """The column behind each row of `Parsed.numbers`: the number columns, then the parts of each date."""
    dates = np.repeat(schema.having(Role.DATE), len(DATE_PARTS))
    return np.concatenate([schema.having(Role.NUMBER), dates]).astype(np.int64)


class Moments(NamedTuple):
    """For each column of numbers, over its cells that are not missing."""

    counts: np.ndarray
    means: np.ndarray
    squares: np.ndarray
    """The sum of squared deviations from the mean."""
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray) -> Moments:
        moments = np.empty((5, len(numbers)))
        measure_columns(numbers, moments)
        return cls(*moments)

    def merged(self, other: Moments) -> Moments:
        """The pairwise formula of Chan, Golub and LeVeque, which does not cancel."""
        counts = self.counts + other.counts
        share = other.counts / np.maximum(counts, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            gap = other.means - self.means
            squares = self.squares + other.squares + gap * (gap * (self.counts * share))
        lows, highs = np.minimum(self.lows, other.lows), np.maximum(self.highs, other.highs)
        return Moments(counts, self.means + gap * share, squares, lows, highs)


@dataclass
class Remark:
    """Cells of one column that call for the same note, and the first of them."""

    count: int
    value: str
    place: str


class Statistics:
    """The statistics of the rows that one parser, or several, have seen."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.n_rows = 0
        self.moments = Moments.of(np.empty((len(number_owners(schema)), 0)))
        self.tokens = Tally(_MOST_INDICES if schema.is_sparse else _MOST_TOKENS)
        self.labels = LabelCounts(schema.verbatim_labels)
        self.remarks: dict[tuple[str, int], Remark] = {}

    def add(self, parsed: Parsed, names: Names | None) -> None:
        self.n_rows += parsed.n_rows
        if len(parsed.numbers):
            self.moments = self.moments.merged(Moments.of(parsed.numbers))
        self.tokens.add(parsed.keys, parsed.values, names)

    def remark(self, kind: str, column: int, remark: Remark) -> None:
        self.remarks.setdefault((kind, column), Remark(0, remark.value, remark.place)).count += remark.count

    def merge(self, other: Statistics) -> None:
        """Take in the statistics of other rows with the same schema."""
        self.n_rows += other.n_rows
        self.moments = self.moments.merged(other.moments)
        self.tokens.merge(other.tokens)
        self.labels.merge(other.labels)
        for (kind, column), remark in other.remarks.items():
            self.remark(kind, column, remark)

    def notes(self, fewest_cells: float = 0) -> list[Note]:
        notes = self.labels.notes()
        remarks = {key: remark for key, remark in self.remarks.items() if remark.count >= fewest_cells}
        for kind, template in _REMARKS.items():
            found = sorted((i, remark) for (each, i), remark in remarks.items() if each == kind)
            for i, remark in found[:_MOST_NOTES]:
                column = self.schema.columns[i]
                text = template.format(
                    column=column.name,
                    role=column.role,
                    order="day" if column.european else "month",
                    cells=counted(remark.count, "cell"),
                    value=remark.value,
                    place=remark.place,
                )
                notes.append(Note(kind, text))
            if len(found) > _MOST_NOTES:
                notes.append(Note(kind, f"The same holds for {counted(len(found) - _MOST_NOTES, 'more column')}."))
        return notes
