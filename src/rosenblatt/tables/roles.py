"""Deciding each column's role from the first rows of a table."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pyarrow as pa

from rosenblatt.files.batches import Batch, InputError
from rosenblatt.files.missing import MISSING_NUMBER
from rosenblatt.tables.cells import Cells, holds_dates, holds_numbers, holds_text, index_of, typed_numbers
from rosenblatt.tables.readings import Readings, are_dotted
from rosenblatt.tables.schema import (
    FEATURE_ROLES,
    Column,
    Role,
    Schema,
    TableOptions,
    find_column,
    find_target,
)
from rosenblatt.tables.tokens import measure_prose
from rosenblatt.tables.units import common_unit, without_unit

_HEAD_CELLS, _MOST_HEAD_CELLS, _MOST_HEAD_BYTES = 100_000, 2_000_000, 32 << 20
_SAMPLED_BYTES = 128  # The start of a cell shows enough.
_NO_KEY = np.uint64(2**64 - 1)
_FEWEST_KEYS = 20  # Fewer distinct values than this are no sign of an id.

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z](Id|ID)$|编号$")
_INDEX_NAME = re.compile(r"|column 1|Unnamed: 0(\.\d+)?")  # What readers call a first column without a name.
_ROW_NAME = re.compile(r"|#|index|idx|key|no\.?|row([ _]?(no|num|number))?|unnamed: \d+|__index_level_\d+__|序号")
_MEASURE_NAME = re.compile(
    r"(?i)(^|[\W_])(years?|yr|jahr|année|año|anno|ano|age|hours?|temp|temperature|dose|size|height|weight|length"
    r"|distance|speed|price|score|x\d)($|[\W_])|年份|年度|年龄|温度"
)
_YEARS = 1700, 2040
_CHOSEN_ROLES = (*FEATURE_ROLES, Role.ID, Role.IGNORED)


@dataclass
class _Profile:
    """What is known of each cell. The last two axes are columns and rows."""

    numbers: np.ndarray
    dates: np.ndarray
    prose: np.ndarray
    keys: np.ndarray
    lengths: np.ndarray
    filled: np.ndarray
    dotted: np.ndarray

    @classmethod
    def of(cls, arrays: Sequence[pa.Array], n_rows: int) -> _Profile:
        shape = len(arrays), n_rows
        self = cls(
            numbers=np.full((2, *shape), np.nan),
            dates=np.full((2, *shape), np.nan),
            prose=np.zeros((2, *shape)),
            keys=np.zeros(shape, np.uint64),
            lengths=np.zeros(shape, np.int64),
            filled=np.zeros(shape, bool),
            dotted=np.zeros(shape, bool),
        )
        texts = []
        for i, array in enumerate(arrays):
            if holds_numbers(array.type) or holds_dates(array.type):
                (values,) = typed_numbers([array])
                self.filled[i], self.keys[i] = np.isfinite(values), values.view(np.uint64)
                (self.dates if holds_dates(array.type) else self.numbers)[:, i] = values
            elif holds_text(array.type):
                texts.append(i)
        if texts:
            self._add_texts(texts, Cells.of([arrays[i] for i in texts]))
        return self

    def _add_texts(self, columns: list[int], cells: Cells) -> None:
        self.lengths[columns] = cells.ends - cells.starts
        cells = cells._replace(ends=np.minimum(cells.ends, cells.starts + _SAMPLED_BYTES))
        self.keys[columns] = keys = cells.keys()
        self.filled[columns] = filled = index_of(MISSING_NUMBER).find(keys) < 0
        self.numbers[:, columns] = numbers = Readings.of_numbers(cells)
        wordy = (filled & numbers.unreadable()).any(axis=1)
        if wordy.any():
            rest, cells = np.array(columns)[wordy], cells.where(wordy)
            self.dates[:, rest], self.prose[:, rest] = Readings.of_dates(cells), measure_prose(cells)
            self.dotted[rest] = are_dotted(cells)

    @classmethod
    def of_head(cls, schema: Schema, head: Sequence[Batch], n_rows: int) -> _Profile:
        parts = []
        for batch in head:
            rows = batch.columns.slice(0, n_rows)
            arrays, blank = rows.columns, pa.nulls(len(rows))
            positions = schema.match(rows.schema.names, batch.has_header, batch.origin)
            found = zip(positions, schema.columns, strict=True)
            arrays = [blank if at is None else without_unit(arrays[at], column.unit) for at, column in found]
            parts.append(cls.of(arrays, len(rows)))
            if (n_rows := n_rows - len(rows)) == 0:
                break
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts], -1) for f in fields(cls)))


def is_named_like_id(name: str) -> bool:
    return bool(_ID_NAME.search(name) or _ROW_NAME.fullmatch(name.lower()))


def _is_index(name: str, schema: Schema) -> bool:
    """Whether this is the unnamed column in which pandas and R write the names of the rows."""
    return bool(_INDEX_NAME.fullmatch(name)) and schema.has_header and "column 2" not in schema.names


def _count_distinct(keys: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    ordered = np.sort(np.where(chosen, keys, _NO_KEY), axis=1)
    return (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1) + (ordered[:, -1] != _NO_KEY)


class _Evidence:
    """The profile summed up for each column."""

    def __init__(self, profile: _Profile, options: TableOptions) -> None:
        filled = profile.filled
        numbers, dates = Readings(*profile.numbers), Readings(*profile.dates)
        self.n_rows = filled.shape[1]
        self.filled = filled.sum(axis=1)
        keys = profile.keys
        self.distinct = _count_distinct(keys, filled)
        self.numbers = (filled & ~numbers.unreadable()).sum(axis=1)
        self.other_words = _count_distinct(keys, filled & numbers.unreadable())
        self.dates = (~dates.unreadable()).sum(axis=1)
        self.words, self.pieces = (profile.prose * filled).sum(axis=2) / np.maximum(self.filled, 1)
        longest = profile.lengths.max(axis=1, keepdims=True)
        self.one_length = (~filled | (profile.lengths == longest)).all(axis=1)

        commas, days = numbers.leaning(), dates.leaning()
        # A column without evidence of its own follows the other columns.
        commas = np.where(commas, commas, commas[self.numbers > self.filled / 2].sum())
        days = np.where(days, days, days[self.dates > self.filled / 2].sum())
        self.spellings = {
            Role.NUMBER: _spelling(options.decimal_comma, commas, np.zeros(len(commas), bool)),
            Role.DATE: _spelling(options.day_first, days, profile.dotted.max(axis=1)),
        }
        values = numbers.choose(self.spellings[Role.NUMBER][0])
        self.integers = (~filled | (values == np.floor(values))).all(axis=1)
        with np.errstate(invalid="ignore", over="ignore"):
            self.years = (~filled | ((values >= _YEARS[0]) & (values <= _YEARS[1]))).all(axis=1)
            self.unit_steps = (np.diff(np.sort(values, axis=1), axis=1) == 1).sum(axis=1)

    def kind(self, i: int) -> Role:
        """What the cells of column `i` are, leaving aside whether they are ids."""
        filled, distinct = self.filled[i], self.distinct[i]
        many_numbers = self.numbers[i] >= filled / 2 and distinct - self.other_words[i] > 2 * self.other_words[i]
        if self.numbers[i] >= 0.95 * filled or (many_numbers and self.other_words[i] <= 3 and distinct > 5):
            return Role.NUMBER
        if self.dates[i] >= 0.9 * filled:
            return Role.DATE
        varied = distinct > filled / 2 or distinct > 500
        if self.words[i] >= 6 or (varied and self.words[i] >= 1.5):
            return Role.TEXT
        if varied and self.pieces[i] >= 4 and not self.one_length[i]:
            return Role.TEXT  # Addresses and paths.
        return Role.CATEGORY

    def is_measure(self, i: int, name: str) -> bool:
        return bool(self.years[i] or _MEASURE_NAME.search(name))

    def is_id(self, i: int, name: str, kind: Role, is_index: bool) -> bool:
        distinct, named = self.distinct[i], is_index or is_named_like_id(name)
        if kind == Role.DATE or (kind == Role.NUMBER and not self.integers[i]) or self.words[i] >= 6:
            return False
        if named and distinct > max(1, 0.9 * self.filled[i]):
            return True
        if is_index and kind == Role.NUMBER and distinct > 1:
            return True  # Tables that were joined end to end repeat their row numbers.
        if kind == Role.NUMBER:
            counts_up = _FEWEST_KEYS <= distinct == self.n_rows and self.unit_steps[i] >= distinct / 2
            return bool(counts_up) and not self.is_measure(i, name)
        return bool(kind == Role.CATEGORY and distinct >= max(_FEWEST_KEYS, 0.98 * self.filled[i]))


def _spelling(given: bool | None, leaning: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each column is European, and whether that is a guess."""
    if given is not None:
        return np.full(len(leaning), given), np.zeros(len(leaning), bool)
    return np.where(leaning, leaning > 0, usual), leaning == 0


def _given_roles(names: Sequence[str], options: TableOptions) -> dict[int, Role]:
    given = {}
    for column, role in options.roles.items():
        if role not in _CHOSEN_ROLES:
            raise InputError(f"{role!r} is no role for column {column!r}: choose from {', '.join(_CHOSEN_ROLES)}")
        given[find_column(column, names)] = Role(role)
    target = find_target(options.target, names)
    if target in given:
        raise InputError(f"column {names[target]!r} is the target, so it cannot also be {given[target]}")
    return given | {target: Role.TARGET}


def _read_head(head: list[Batch], batches: Iterator[Batch], n_rows: int) -> None:
    rows, size = sum(map(len, head)), sum(batch.columns.nbytes for batch in head)
    while rows < n_rows and size < _MOST_HEAD_BYTES and (batch := next(batches, None)) is not None:
        head.append(batch)
        rows, size = rows + len(batch), size + batch.columns.nbytes


def decide_roles(head: list[Batch], batches: Iterator[Batch], options: TableOptions) -> Schema:
    """Find the schema, moving into `head`, which has the first batch, as many batches as that takes."""
    first = head[0]
    names, types = [name.strip() for name in first.columns.schema.names], first.columns.schema.types
    roles = _given_roles(names, options)
    bare = Schema(tuple(Column(name, roles.get(i, Role.NUMBER)) for i, name in enumerate(names)), first.has_header)
    for i, kind in enumerate(types):
        readable = holds_numbers(kind) or holds_dates(kind) or holds_text(kind)
        if not readable and roles.setdefault(i, Role.IGNORED) not in (Role.IGNORED, Role.ID):
            raise InputError(f"column {names[i]!r} has the type {kind}, which cannot be a {roles[i]}")
    undecided = [i for i in range(len(names)) if i not in roles]

    n_rows = min(max(_HEAD_CELLS // len(names), 200), 10_000, max(_MOST_HEAD_CELLS // len(names), 20))
    while True:
        _read_head(head, batches, n_rows)
        evidence = _Evidence(_Profile.of_head(bare, head, n_rows), options)
        # A column that is empty so far deserves a longer look.
        more = evidence.n_rows == n_rows and 4 * n_rows * len(names) <= _MOST_HEAD_CELLS
        if not more or evidence.filled[undecided].all():
            break
        n_rows *= 4

    wordy = np.flatnonzero(evidence.numbers + evidence.dates < evidence.filled / 2).tolist()
    open_to_units = [i for i in wordy if bare.columns[i].role == Role.NUMBER and not is_named_like_id(names[i])]
    units = {i: unit for i in open_to_units if (unit := common_unit(first.columns.column(i)))}
    if units:
        bare = replace(bare, columns=tuple(replace(c, unit=units.get(i, "")) for i, c in enumerate(bare.columns)))
        evidence = _Evidence(_Profile.of_head(bare, head, n_rows), options)

    kinds = {i: evidence.kind(i) for i in undecided}
    ids = [i for i in undecided if i not in units and evidence.is_id(i, names[i], kinds[i], _is_index(names[i], bare))]
    for i in undecided:
        coded = pa.types.is_dictionary(types[i]) or (_ID_NAME.search(names[i]) and evidence.integers[i])
        if kinds[i] == Role.NUMBER and coded and evidence.filled[i] and i not in ids:
            kinds[i] = Role.CATEGORY
    roles |= kinds | dict.fromkeys(ids, Role.ID)
    if not any(role in FEATURE_ROLES and evidence.filled[i] for i, role in roles.items()):
        # With nothing else to learn from, a column that merely looks like an id is the feature.
        for i in [i for i in ids if not _ID_NAME.search(names[i])][-1:]:
            roles[i] = Role.NUMBER if kinds[i] == Role.NUMBER else Role.TEXT

    columns = []
    for i, name in enumerate(names):
        european, guessed = (flags[i] for flags in evidence.spellings.get(roles[i], np.zeros((2, len(names)))))
        keyed = i in kinds and roles[i] == Role.NUMBER and evidence.integers[i] and i not in ids
        keyed = keyed and not evidence.is_measure(i, name) and i not in units
        distinct_rows = evidence.n_rows if keyed and evidence.distinct[i] == evidence.n_rows else 0
        unit = units.get(i, "") if roles[i] == Role.NUMBER else ""
        columns.append(Column(name, roles[i], bool(european), bool(guessed), distinct_rows, unit))
    return Schema(tuple(columns), first.has_header, options.verbatim_labels)
