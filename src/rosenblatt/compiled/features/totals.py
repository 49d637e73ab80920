"""Sums over a batch, for the column statistics."""

import numpy as np

from rosenblatt.compiled.jit import kernel


@kernel
def measure_columns(columns: np.ndarray, moments: np.ndarray) -> None:
    """Write the count, mean, sum of squared deviations, least and greatest of each column, skipping NaN."""
    for j in range(len(columns)):
        count, total, low, high = 0, 0.0, np.inf, -np.inf
        for value in columns[j]:
            if value == value:
                count += 1
                total += value
                low, high = min(low, value), max(high, value)
        mean = min(max(total / count, low), high) if count else 0.0
        squares = 0.0
        for value in columns[j]:
            if value == value:
                squares += (value - mean) * (value - mean)
        moments[0, j], moments[1, j], moments[2, j] = count, mean, squares
        moments[3, j], moments[4, j] = low, high


@kernel
def add_totals(positions: np.ndarray, values: np.ndarray, totals: np.ndarray) -> None:
    """Add to the count, sum and sum of squares of the nonzero values at each position."""
    for i in range(len(positions)):
        position, value = np.uint32(positions[i]), np.float64(values[i])
        totals[position, 0] += value != 0
        totals[position, 1] += value
        totals[position, 2] += value * value


@kernel
def find_firsts(positions: np.ndarray, first_new: int, firsts: np.ndarray) -> None:
    """Say where each position from `first_new` on first occurs. New positions appear in rising order."""
    found = 0
    for i in range(len(positions)):
        if positions[i] == first_new + found:
            firsts[found] = i
            found += 1
