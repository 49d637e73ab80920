"""Comparing one row's scores across units, without a branch for each: those could not be predicted.

`scores[at + unit]` is the row times the unit's stored weights, before `scale` and the bias.
"""

import numpy as np

from rosenblatt.compiled.jit import helper
from rosenblatt.compiled.learning.layout import BIAS, LARGEST_SCORE
from rosenblatt.compiled.learning.simd import LANES, fma, item, load, lowest_bit, outside, splat

GROUP_UNITS = 32
NO_RIVAL = -1


@helper
def score_of(scores: np.ndarray, at: int, units: np.ndarray, scale: float, unit: int) -> float:
    return fma(scale, item(scores, at + unit), item(units, BIAS * units.shape[1] + unit))


@helper
def _rivals(scores: np.ndarray, at: int, units: np.ndarray, scale: float, own: int, bar: float, first: int) -> int:
    """A bit for each unit of the group from `first` on, other than the row's `own`, that does not score below `bar`."""
    count = units.shape[1]
    size, bits = min(count - first, GROUP_UNITS), 0
    for lane in range(0, size, LANES):
        score = fma(splat(scale), load(scores, at + first + lane), load(units, BIAS * count + first + lane))
        bits |= outside(score, -LARGEST_SCORE, bar) << lane
    return bits & ~((0 <= own - first < size) << ((own - first) & 63)) & ((1 << size) - 1)


@helper
def wrong_units(
    scores: np.ndarray, at: int, units: np.ndarray, scale: float, own: int, margin: float, first: int
) -> int:
    """A bit for each unit of the group from `first` on that lacks the margin, or whose score is not finite."""
    place = max(min(own - first, units.shape[1] - first - 1, GROUP_UNITS - 1), 0)
    score = score_of(scores, at, units, scale, first + place)
    own_is_wrong = (own == first + place) & ~((margin < score) & (score < LARGEST_SCORE))
    return _rivals(scores, at, units, scale, own, -margin, first) | own_is_wrong << place


@helper
def lead_with(winner: int, best: float, unit: int, score: float) -> tuple[int, float]:
    """The first unit with the highest score, and that score, once this unit's is known too."""
    return winner + (score > best) * (unit - winner), score if score > best else best


@helper
def best_rival(
    scores: np.ndarray, at: int, units: np.ndarray, scale: float, label: int, margin: float
) -> tuple[int, float]:
    """The other class with the highest score and the true class's lead over it, or NO_RIVAL if none is close."""
    own = score_of(scores, at, units, scale, label)
    bar = own - margin - 1e-12 * (abs(own) + margin)  # A little low, so that rounding hides no rival.
    rival, best = NO_RIVAL, -np.inf
    for first in range(0, units.shape[1], GROUP_UNITS):
        close = _rivals(scores, at, units, scale, label, bar, first)
        while close:
            unit, close = first + lowest_bit(close), close & (close - 1)
            score = score_of(scores, at, units, scale, unit)
            if not abs(score) < LARGEST_SCORE:
                return unit, np.nan
            rival, best = lead_with(rival, best, unit, score)
    return rival, own - best
