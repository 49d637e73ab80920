"""Scans of input that must come before the loops may trust it."""

import numpy as np

from rosenblatt.compiled.jit import helper, kernel
from rosenblatt.compiled.learning.layout import LARGEST_VALUE, SparseRows
from rosenblatt.compiled.learning.simd import item


@helper
def values_are_tame(values: np.ndarray, start: int, stop: int) -> bool:
    tame = True
    for k in range(start, stop):
        tame &= abs(item(values, k)) <= LARGEST_VALUE
    return tame


@helper
def indices_fit(rows: SparseRows, start: int, stop: int) -> bool:
    fit = True
    for k in range(start, stop):
        fit &= 0 <= item(rows.indices, k) < rows.n_features
    return fit


@kernel
def all_tame(values: np.ndarray) -> bool:
    """Whether every value is a number no larger than LARGEST_VALUE."""
    return values_are_tame(values, 0, values.size)
