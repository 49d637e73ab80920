"""Checked access to the facts and arrays of a model file, which may hold anything."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Facts = dict[str, Any]
Arrays = dict[str, np.ndarray]

LARGEST_COUNT = 2**62


def within(section: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The arrays under the names by which `Parts.section` finds them."""
    return {f"{section}.{name}": array for name, array in arrays.items()}


def lie_between(array: np.ndarray, low: float, high: float) -> bool:
    return bool(((array >= low) & (array <= high)).all())


@dataclass
class Parts:
    """Every method raises a ValueError that names the part, unless it is there and of the form asked for."""

    facts: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray]
    prefix: str = ""
    lengths: dict[str, int] = field(default_factory=dict)
    """What each word in a shape stands for. Its first use decides."""

    def require(self, holds: object, name: str) -> None:
        if not holds:
            raise ValueError(f"{self.prefix + name!r} is missing or damaged")

    def fact(self, name: str, *types: type | None) -> Any:
        """A fact of exactly one of these types, or of any if none is given."""
        self.require(name in self.facts, name)
        value = self.facts[name]
        self.require(not types or (None if value is None else type(value)) in types, name)
        return value

    def count(self, name: str, low: int = 0, high: int = LARGEST_COUNT) -> int:
        value = self.fact(name, int)
        self.require(low <= value <= high, name)
        return value

    def number(self, name: str, low: float = -sys.float_info.max, high: float = sys.float_info.max) -> float:
        value = self.fact(name, int, float)
        self.require(low <= value <= high, name)
        return float(value)

    def items(self, name: str, kind: type) -> list[Any]:
        values = self.fact(name, list)
        self.require(all(type(value) is kind for value in values), name)
        return values

    def has(self, name: str) -> bool:
        """Whether a fact that may be null is not."""
        return self.fact(name) is not None

    def section(self, name: str) -> Parts:
        return Parts(self.fact(name, dict), self.arrays, f"{self.prefix}{name}.", self.lengths)

    def sections(self, name: str) -> list[Parts]:
        return [Parts(facts, {}, f"{self.prefix}{name}.") for facts in self.items(name, dict)]

    def any_array(self, name: str) -> np.ndarray:
        self.require(self.prefix + name in self.arrays, name)
        return self.arrays[self.prefix + name]

    def array(self, name: str, dtype: type, *axes: int | str, finite: bool = True) -> np.ndarray:
        array = self.any_array(name)
        self.require(array.dtype == dtype and array.ndim == len(axes), name)
        for axis, length in zip(axes, array.shape, strict=True):
            self.require(length == (self.lengths.setdefault(axis, length) if isinstance(axis, str) else axis), name)
        self.require(not finite or np.isfinite(array).all(), name)
        return array
