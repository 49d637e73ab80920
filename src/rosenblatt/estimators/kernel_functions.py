"""The kernels of `KernelPerceptron`, with the meanings that `SVC` gives them."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

KERNEL_NAMES = ("linear", "poly", "rbf", "sigmoid", "precomputed")

# Past this value of gamma |x|^2, rounding shows in distances that are computed from products.
_FAR_FROM_ORIGIN = 1e6


@dataclass(frozen=True)
class KernelFunction:
    kernel: str | Callable[[Any, Any], Any]
    degree: int
    gamma: float
    coef0: float

    def __post_init__(self) -> None:
        def is_number(value: Any) -> bool:
            return isinstance(value, Real) and bool(np.isfinite(float(value)))

        for name, valid, wanted in (
            ("kernel", callable(self.kernel) or self.kernel in KERNEL_NAMES, f"a callable or one of {KERNEL_NAMES}"),
            ("degree", isinstance(self.degree, int | np.integer) and self.degree >= 0, "an integer of at least 0"),
            ("gamma", is_number(self.gamma) and self.gamma >= 0, "'scale', 'auto' or a number of at least 0"),
            ("coef0", is_number(self.coef0), "a number"),
        ):
            if not valid:
                raise ValueError(f"The {name!r} parameter must be {wanted}. Got {getattr(self, name)!r} instead.")

    def __call__(self, A: Any, B: Any) -> np.ndarray:
        """The kernel's value for each row of A and each row of B."""
        with np.errstate(over="ignore", invalid="ignore"):
            values = self._given(self.kernel, A, B) if callable(self.kernel) else self._named(A, B)
            if not np.isfinite(values.sum()):
                raise ValueError("The kernel's values are not finite. Scale the data, or lower gamma or degree.")
        return values

    def _named(self, A: Any, B: Any) -> np.ndarray:
        if self.kernel == "rbf":
            return self._radial(A, B)
        values = safe_sparse_dot(A, B.T, dense_output=True)
        if self.kernel == "linear":
            return values
        values *= self.gamma
        values += self.coef0
        return np.tanh(values, out=values) if self.kernel == "sigmoid" else _power(values, self.degree)

    def _radial(self, A: Any, B: Any) -> np.ndarray:
        lengths = row_norms(B, squared=True)
        if self.gamma * lengths.min() > _FAR_FROM_ORIGIN:
            origin = _common_offset(B) if sparse.issparse(A) or sparse.issparse(B) else B[0]
            A, B = _moved(A, origin), _moved(B, origin)
            lengths = row_norms(B, squared=True)
        values = safe_sparse_dot(A, B.T, dense_output=True)
        values -= 0.5 * row_norms(A, squared=True)[:, None]
        values -= 0.5 * lengths
        values *= 2 * self.gamma
        return np.exp(np.minimum(values, 0, out=values), out=values)

    @staticmethod
    def _given(kernel: Callable[[Any, Any], Any], A: Any, B: Any) -> np.ndarray:
        # Our view of X is read-only, which compiled kernels such as `chi2_kernel` refuse.
        values = kernel(*(X if sparse.issparse(X) else np.require(X, requirements="W") for X in (A, B)))
        values = np.asarray(values.toarray() if sparse.issparse(values) else values, np.float64)
        if values.shape != (A.shape[0], B.shape[0]):
            raise ValueError(
                f"The kernel returned shape {values.shape} for {A.shape[0]} and {B.shape[0]} rows. "
                "It must take two matrices and return a value for each pair of their rows."
            )
        return values


def _common_offset(B: Any) -> np.ndarray:
    """The first row, in the columns that no row has a zero in, so that moving there keeps sparse rows sparse."""
    if not sparse.issparse(B):
        return B[0] * B.all(axis=0)
    return B[:1].toarray()[0] * (np.bincount(B.indices[B.data != 0], minlength=B.shape[1]) == B.shape[0])


def _moved(X: Any, origin: np.ndarray) -> Any:
    if not sparse.issparse(X):
        return X - origin
    return X - type(X)(origin[None])[np.zeros(X.shape[0], np.intp)]


def _power(values: np.ndarray, degree: int) -> np.ndarray:
    """By repeated squaring, in place: `np.power` would take longer than the matrix product before it."""
    if degree <= 1:
        return values if degree else np.ones_like(values)
    if degree % 2:
        return np.multiply(values, _power(np.square(values), degree // 2), out=values)
    return _power(np.square(values, out=values), degree // 2)


def resolve_gamma(gamma: Any, X: Any) -> Any:
    """The number that "scale" or "auto" stands for. Anything else is returned as it is."""
    if not isinstance(gamma, str) or gamma not in ("scale", "auto"):
        return gamma
    if gamma == "auto":
        return 1 / X.shape[1]
    size = X.shape[0] * X.shape[1]
    values = X.data if sparse.issparse(X) else X.reshape(-1)
    mean = values.sum() / size
    parts = np.array_split(values, 1 + len(values) // 2**18)
    variance = (sum(np.square(part - mean).sum() for part in parts) + (size - len(values)) * mean**2) / size
    return float(1 / (X.shape[1] * variance)) if variance > np.finfo(float).tiny else 1.0
