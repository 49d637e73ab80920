"""What a learner is asked to do. The names and meanings are those of `Perceptron`'s parameters."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

# With eta0 and weights below this, and values below LARGEST_VALUE, no score can overflow.
LARGEST_STEP = 1e30
SHORT_WAIT = 5


@dataclass(frozen=True)
class Settings:
    penalty: str | None = None
    alpha: float = 1e-4
    l1_ratio: float = 0.15
    fit_intercept: bool = True
    max_iter: int = 1000
    tol: float | None = 1e-3
    shuffle: bool = True
    eta0: float = 1.0
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int | Literal["auto"] = "auto"
    average: bool | Literal["auto"] = "auto"
    margin: float | Literal["auto"] = 0.0
    multiclass: str = "ovr"
    seed: int = 0
    threads: int = 1

    def __post_init__(self) -> None:
        values, defaults = vars(self), vars(Settings)
        for name, (is_valid, wanted) in _CHECKS.items():
            value, default = values[name], defaults[name]
            if not ((type(value) is type(default) and value == default) or is_valid(value)):
                raise ValueError(f"The {name!r} parameter must be {wanted}. Got {value!r} instead.")

    @property
    def l1_share(self) -> float:
        return {"l1": 1.0, "elasticnet": float(self.l1_ratio)}.get(self.penalty or "", 0.0)

    @property
    def l1_step(self) -> float:
        return self.l1_share * float(self.eta0) * float(self.alpha) if self.penalty else 0.0

    @property
    def decay(self) -> float:
        return max(0.0, 1.0 - (1.0 - self.l1_share) * float(self.eta0) * float(self.alpha)) if self.penalty else 1.0

    @property
    def keeps_mean(self) -> bool:
        """Whether a fit tracks the mean of its weights, to return it or to choose between it and the last."""
        if self.average != "auto":
            return bool(self.average)
        return (self.shuffle or self.tol is not None) and self.l1_share == 0

    @property
    def stops_when_clean(self) -> bool:
        """Whether nothing that is returned could change after an epoch with no update."""
        return self.penalty is None and (self.average == "auto" or not self.average)

    def patience(self, n_rows: int) -> int:
        """The epochs to wait for an improvement. A few rows give a noisy loss, and cost little to wait for."""
        if self.n_iter_no_change == "auto":
            return min(max(20_000 // n_rows, SHORT_WAIT), 200)
        return self.n_iter_no_change


def is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _is_one_of(value: Any, *words: str) -> bool:
    return isinstance(value, str) and value in words


def _is_count(value: Any) -> bool:
    return isinstance(value, int | np.integer) and bool(value >= 1)


def _is_between(value: Any, low: float, high: float = np.finfo(float).max) -> bool:
    return isinstance(value, float | Real) and bool(low <= float(value) <= high)


_FLAG = (is_flag, "True or False")
_CHECKS = {
    "penalty": (
        lambda v: v is None or _is_one_of(v, "l2", "l1", "elasticnet"),
        "None, 'l2', 'l1' or 'elasticnet'",
    ),
    "alpha": (lambda v: _is_between(v, 0), "a number of at least 0"),
    "l1_ratio": (lambda v: _is_between(v, 0, 1), "a number from 0 to 1"),
    "fit_intercept": _FLAG,
    "max_iter": (_is_count, "an integer of at least 1"),
    "tol": (lambda v: v is None or _is_between(v, 0), "None or a number of at least 0"),
    "shuffle": _FLAG,
    "eta0": (lambda v: _is_between(v, 0, LARGEST_STEP) and v > 0, f"above 0 and at most {LARGEST_STEP:g}"),
    "early_stopping": _FLAG,
    "validation_fraction": (lambda v: _is_between(v, 0, 1) and 0 < v < 1, "a number between 0 and 1"),
    "n_iter_no_change": (
        lambda v: _is_one_of(v, "auto") or _is_count(v),
        "'auto' or an integer of at least 1",
    ),
    "average": (lambda v: _is_one_of(v, "auto") or is_flag(v), "'auto', True or False"),
    "margin": (lambda v: _is_one_of(v, "auto") or _is_between(v, 0), "'auto' or a number of at least 0"),
    "multiclass": (lambda v: _is_one_of(v, "ovr", "joint"), "'ovr' or 'joint'"),
}
