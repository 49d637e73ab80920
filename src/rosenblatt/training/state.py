"""All that a learner remembers, as plain arrays. compiled/learning/layout.py says what they hold."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from rosenblatt.compiled.learning.layout import (
    BIAS,
    BIAS_LAG,
    CLASS,
    EARLIER_VISITS,
    L1_TOTAL,
    LIVE,
    MASS,
    SCALE,
    VISITS,
)
from rosenblatt.compiled.learning.penalties import pay_everything
from rosenblatt.compiled.learning.simd import LANES
from rosenblatt.training.model import LinearModel, score_scratch

MOST_WEIGHTS = 2**31
_NEW_CLOCK = (1.0, 0.0, 0.0, 0.0)
_ALL = slice(None)


class State:
    """The weights of some units, with their sums if `averaged` and their L1 accounts if `l1_step` is above 0."""

    def __init__(
        self, n_units: int, n_features: int, averaged: bool, l1_step: float = 0.0, by_feature: bool = False
    ) -> None:
        if n_units * n_features > MOST_WEIGHTS:
            raise ValueError(
                f"{n_units:,} weight vectors of {n_features:,} features are more than the {MOST_WEIGHTS:,} "
                "weights that a model may have. Use fewer features, for example by hashing them."
            )
        self.n_units, self.n_features, self.averaged, self.l1_step = n_units, n_features, averaged, l1_step
        self.by_feature = by_feature and n_units > 1
        *outer, inner = (n_features, n_units) if self.by_feature else (n_units, n_features)[n_units == 1 :]
        shape = (*outer, -(-inner // LANES) * LANES)
        self.weights = _aligned_zeros(shape)
        self.lag = _aligned_zeros(shape) if averaged else np.empty((0,) * len(shape))
        self.paid = _aligned_zeros(shape) if l1_step else None
        self.units = np.zeros((LIVE + 1, n_units))
        self.units[CLASS] = range(n_units) if n_units > 1 else 1
        self.units[LIVE] = 1
        self.clock = np.array(_NEW_CLOCK)
        # The compiled loops' arguments, for learning and for classifying one row.
        self.arrays: tuple[Any, Any, Any, Any, Any, Any] = (
            self.weights,
            self.lag,
            self.paid,
            self.units,
            self.clock,
            score_scratch(n_units),
        )
        self.scoring = (
            n_features,
            self._by_unit(self.weights),
            self._by_unit(self.lag),
            self.units,
            self.clock,
        )

    def _by_unit(self, array: np.ndarray) -> np.ndarray:
        return array.T if self.by_feature else array if array.ndim == 2 else array[None]

    def planes(self) -> dict[str, np.ndarray]:
        """Writable (units, features) views of the weights and, where they are kept, `lag` and `paid`."""
        stored = {"weights": self.weights, "lag": self.lag if self.averaged else None, "paid": self.paid}
        return {
            name: self._by_unit(array)[: self.n_units, : self.n_features]
            for name, array in stored.items()
            if array is not None
        }

    def blank(self, **changes: Any) -> "State":
        """A state of zeros that is like this one, but for the changes."""
        names = ("n_units", "n_features", "averaged", "l1_step", "by_feature")
        return State(**{name: getattr(self, name) for name in names} | changes)

    def copy(self, units: Any = _ALL, columns: Any = _ALL, **changes: Any) -> "State":
        """A copy of some units and columns. `n_features` may add columns, and `by_feature` change the layout."""
        planes = {name: plane[units][:, columns] for name, plane in self.planes().items()}
        n_units, width = planes["weights"].shape
        copy = self.blank(**{"n_units": n_units, "n_features": width} | changes)
        for name, plane in copy.planes().items():
            if name in planes:
                plane[:, :width] = planes[name]
        copy.units[:], copy.clock[:] = self.units[:, units], self.clock
        return copy

    def assign(self, units: Sequence[int] | slice, source: "State") -> None:
        """Overwrite some units with all those of a state that has the same clock."""
        for plane, values in zip(self.planes().values(), source.planes().values(), strict=True):
            plane[units] = values
        self.units[:, units] = source.units

    def settle(self, stopped_at: np.ndarray | None = None) -> Self:
        """Apply the outstanding penalties and restart the clock.

        Then `weights` is w itself, `-lag` is its sum over EARLIER_VISITS rows, and units can be combined with
        those of other settled states. With no penalty, each unit's sum may end at the visit it `stopped_at`.
        """
        scale, mass, visits, due = self.clock.tolist()
        if self.paid is not None and due:
            pay_everything(self.weights, self.lag, self.paid, (scale, mass, due, self.l1_step))
            self.paid[:] = 0
        if stopped_at is not None:
            mass, visits = stopped_at[:, None], stopped_at
        if self.averaged:
            planes = self.planes()
            planes["lag"] -= mass * planes["weights"]
        if scale != 1:
            self.weights *= scale
        self.units[BIAS_LAG] -= visits * self.units[BIAS]
        self.units[EARLIER_VISITS] += visits
        self.clock[:] = _NEW_CLOCK
        return self

    def restart_mean(self) -> None:
        """Forget the rows visited so far in a settled state's mean."""
        self.lag[:] = 0
        self.units[[BIAS_LAG, EARLIER_VISITS]] = 0

    def model(self, mean: bool) -> LinearModel:
        """A copy of the last weights, or of their mean over every row visited."""
        if self.paid is not None and self.clock[L1_TOTAL]:
            return self.copy().settle().model(mean)
        planes, clock, units = self.planes(), self.clock, self.units
        visits = units[EARLIER_VISITS] + clock[VISITS]
        if not (mean and visits.all()):
            return LinearModel(planes["weights"] * clock[SCALE], units[BIAS].copy())
        coef = planes["weights"] * clock[MASS]
        coef -= planes["lag"]
        coef /= visits[:, None]
        return LinearModel(coef, (clock[VISITS] * units[BIAS] - units[BIAS_LAG]) / visits)

    def start_from(self, model: LinearModel) -> Self:
        """Give a blank state its first weights."""
        self.planes()["weights"][:], self.units[BIAS] = model
        return self

    def __reduce__(self) -> tuple:
        """A sparse model is mostly zeros, which need not travel to a worker."""
        packed = [_pack(array) for array in self._stored()]
        return _unpickle, (packed, self.n_units, self.n_features, self.averaged, self.l1_step, self.by_feature)

    def _stored(self) -> list[np.ndarray]:
        arrays = self.weights, self.lag, self.paid, self.units, self.clock
        return [array.reshape(-1) for array in arrays if array is not None]


def _pack(items: np.ndarray) -> tuple[np.ndarray | slice, np.ndarray]:
    """Places and the items there: all of them, or where most are zero, only the others."""
    places = np.flatnonzero(items) if np.count_nonzero(items) < len(items) // 2 else slice(None)
    return places, items[places]


def _unpickle(packed: list[tuple], *arguments: Any) -> State:
    state = State(*arguments)
    state.units[:] = state.clock[:] = 0
    for array, (places, items) in zip(state._stored(), packed, strict=True):
        array[places] = items
    return state


def _aligned_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = shape[0] * shape[-1] if len(shape) == 2 else shape[0]
    buffer = np.zeros(size + 7)
    start = -buffer.__array_interface__["data"][0] % 64 // 8
    return buffer[start : start + size].reshape(shape)
