"""Class labels: which spellings are one label, how many there may be, and their order."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from rosenblatt.compiled.features.tokens import LONGEST_CODE
from rosenblatt.files.batches import InputError
from rosenblatt.files.missing import MISSING
from rosenblatt.files.names import name_key
from rosenblatt.files.wording import counted, listed
from rosenblatt.tables.keys import KeyIndex
from rosenblatt.tables.notes import Note

MAX_CLASSES = 10_000
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]\d{1,3})?|[+-]?\d+,(\d{1,2}|\d{4,})", re.ASCII)
SHORT_WORDS = ("no", "ok", "up", "on", "ja")  # As short as codes, whose letter case counts, but words.
_NOT_MISSING = ("-", "--", ".", "na", "Na")  # Minus beside plus, a full stop among tags, sodium.


def _number(label: str) -> Decimal | None:
    label = label.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")  # As pasted from a book.
    return Decimal(label.replace(",", ".")) if len(label) < 100 and _NUMBER.fullmatch(label) else None


def _values(labels: list[str], verbatim: bool) -> list[Any]:
    if not verbatim:
        numbers = [number for label in labels if (number := _number(label)) is not None]
        if len(numbers) == len(labels):
            return [int(x) if x == x.to_integral_value() else float(x) for x in numbers]
        if all(label.lower() in ("true", "false") for label in labels):
            return [label.lower() == "true" for label in labels]
    return labels


def label_key(label: str | None, verbatim: bool) -> int:
    """A number that all spellings of a label share, in every process. 0 means no label."""
    if label is None:
        return 0
    if not verbatim:
        label = unicodedata.normalize("NFC", label.strip())
        if label in MISSING and label not in _NOT_MISSING:
            return 0
        if (number := _number(label)) is not None:
            label = "\0{}/{}".format(*number.as_integer_ratio())
        elif len(label) > LONGEST_CODE or label.casefold() in SHORT_WORDS:
            label = label.casefold()
    return int.from_bytes(hashlib.blake2b(label.encode(), digest_size=8).digest()) | 1


def need_verbatim(labels: Sequence[str]) -> bool:
    """Whether the rules for a file's labels would merge two of these, or take one for missing."""
    return len({label_key(label, verbatim=False) for label in labels} - {0}) < len(labels)


def look_alikes(labels: Iterable[str]) -> list[list[str]]:
    """Groups of labels that may be one class, such as ">50K" and ">50K."."""
    groups: dict[str, list[str]] = {}
    for label in labels:
        is_code = len(label.strip()) <= LONGEST_CODE
        groups.setdefault(label.strip() if is_code else name_key(label).rstrip("."), []).append(label)
    return [group for group in groups.values() if len(group) > 1]


def spell_number(value: float) -> str:
    return repr(value).removesuffix(".0")


class LabelCounts:
    """How often each spelling of each label was seen."""

    def __init__(self, verbatim: bool) -> None:
        self.verbatim = verbatim
        self.spellings: dict[int, Counter[str]] = {}
        self.n_missing = 0

    def add(self, labels: Sequence[str | None], choices: np.ndarray) -> np.ndarray:
        """Count rows that have the labels `labels[choices]`, and return their keys."""
        keys = [label_key(label, self.verbatim) for label in labels]
        counts = np.bincount(choices, minlength=len(labels)).tolist()
        for label, key, count in zip(labels, keys, counts, strict=True):
            if label is None or not key:
                self.n_missing += count
            elif count:
                self.spellings.setdefault(key, Counter())[label if self.verbatim else label.strip()] += count
        self._check_limit()
        return np.array(keys, np.uint64)[choices]

    def merge(self, other: LabelCounts) -> None:
        for key, spellings in other.spellings.items():
            self.spellings.setdefault(key, Counter()).update(spellings)
        self.n_missing += other.n_missing
        self._check_limit()

    def counts(self) -> dict[str, int]:
        """Rows for each label, under its commonest spelling, in the order of numbers or else of text."""
        counts = {
            min(spellings, key=lambda label: (-spellings[label], len(label), label)): spellings.total()
            for spellings in self.spellings.values()
        }
        ordered = sorted(zip(_values(list(counts), self.verbatim), counts, strict=True))
        return {label: counts[label] for _, label in ordered}

    def check(self, target: str) -> None:
        """Refuse a target that is a measurement or a key."""
        counts = self.counts()
        n_rows, n_labels = sum(counts.values()), len(counts)
        numbers = [number for label in counts if (number := _number(label)) is not None]
        mostly_distinct = n_labels > n_rows / 2
        override = "" if n_labels > MAX_CLASSES else ". If these really are classes, give --force-classes"
        if len(numbers) == n_labels and not self.verbatim:
            if any(number != number.to_integral_value() for number in numbers):
                continuous = n_labels > 20 or (n_labels > 4 and mostly_distinct)
            else:
                # Amounts, unlike class numbers, leave gaps and have many values that occur once.
                lone = sum(count == 1 for count in counts.values())
                scattered = max(numbers) - min(numbers) > 2 * n_labels and lone > n_labels / 5
                continuous = n_labels > MAX_CLASSES or (n_labels > 50 and (scattered or n_labels > n_rows / 3))
            if continuous:
                raise InputError(
                    f"{target} is continuous: it has {n_labels:,} different numbers in {n_rows:,} rows, such as "
                    f"{listed(list(counts)[:3])}. A perceptron predicts classes: choose another target, "
                    f"or group the values into ranges{override}"
                )
        if n_labels > MAX_CLASSES or (n_labels > 50 and n_labels > 0.9 * n_rows):
            limit = f", and the limit is {MAX_CLASSES:,} classes" if n_labels > MAX_CLASSES else ""
            raise InputError(
                f"{target} has {n_labels:,} different values in {n_rows:,} rows{limit}. "
                f"It looks like an id or free text: choose another target{override}"
            )

    def _check_limit(self) -> None:
        if len(self.spellings) > MAX_CLASSES:
            self.check("the target")

    def notes(self) -> list[Note]:
        notes = [
            Note("merged labels", f"The labels {listed(sorted(spellings))} are taken as one.")
            for spellings in self.spellings.values()
            if len(spellings) > 1
        ]
        if twins := [label for group in look_alikes(self.counts()) for label in group]:
            notes.append(Note("similar labels", f"The labels {listed(twins)} look alike, but are kept apart."))
        if self.n_missing:
            notes.append(Note("missing labels", f"Left out {counted(self.n_missing, 'row')} with no label."))
        return notes


class Classes:
    """A model's labels, in the learner's order."""

    def __init__(self, names: Sequence[str], verbatim: bool) -> None:
        self.names = list(names)
        self.verbatim = verbatim
        self._index = KeyIndex(self._keys(names))

    def __len__(self) -> int:
        return len(self.names)

    def _keys(self, names: Sequence[str]) -> np.ndarray:
        return np.array([label_key(name, self.verbatim) for name in names], np.uint64)

    def codes(self, keys: np.ndarray) -> np.ndarray:
        """The class of each label key, or -1."""
        return self._index.find(keys)

    def are_distinct(self) -> bool:
        return len(self._index) == len(self.names)

    def codes_of(self, names: Sequence[str]) -> np.ndarray:
        return self.codes(self._keys(names))

    def unknown(self, names: Sequence[str]) -> list[str]:
        return [name for name, code in zip(names, self.codes_of(names), strict=True) if code < 0]

    def extended(self, names: Sequence[str]) -> Classes:
        """These classes, then those of `names` that are new."""
        merged = self.names + self.unknown(names)
        if len(merged) > MAX_CLASSES:
            raise InputError(f"the model would have {len(merged):,} classes, and the limit is {MAX_CLASSES:,}")
        return Classes(merged, self.verbatim)

    def values(self) -> np.ndarray:
        """The labels as integers, floats or booleans if they all read as such, and else as strings."""
        values = _values(self.names, self.verbatim)
        return np.array(values, object if values is self.names else None)
