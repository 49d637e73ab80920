"""The dense features: numbers, centred and scaled, then a flag for each column that had missing cells."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from rosenblatt.compiled.features.assemble import LARGEST, scale_columns
from rosenblatt.tables.statistics import Moments

# A nearly constant column has a tiny deviation, which would make its few other values huge.
_WIDEST_RANGE = 20
_FENCE = 5  # An outlier lies this many times the span of the middle 98% beyond it.


@dataclass(frozen=True)
class Scaler:
    """A number x becomes `(clip(x, *bounds) - centre) * factor`, or 0 if it is missing."""

    centres: np.ndarray
    factors: np.ndarray
    bounds: np.ndarray
    flagged: np.ndarray
    """The numbers that also have a feature that is 1 where they are missing."""
    moments: np.ndarray
    fixed: np.ndarray
    """The numbers whose scale no longer follows their moments."""

    @property
    def width(self) -> int:
        return len(self.centres) + len(self.flagged)

    @classmethod
    def of(cls, moments: Moments) -> Scaler:
        with np.errstate(all="ignore"):
            half_range = np.maximum(moments.highs / 2 - moments.lows / 2, 0)
            deviations = np.sqrt(np.nan_to_num(moments.squares) / np.maximum(moments.counts, 1))
            spreads = np.fmax(np.fmin(deviations, half_range), half_range / (_WIDEST_RANGE / 2))
            varied = spreads > 1e-300
            factors, reach = np.where(varied, 1 / spreads, 0), np.where(varied, LARGEST * spreads, 0)
            bounds = np.nan_to_num([moments.means - reach, moments.means + reach])
        fixed = np.zeros(len(factors), bool)
        return cls(moments.means, factors, bounds, np.empty(0, np.int64), np.nan_to_num(moments), fixed)

    def fenced(self, sample: np.ndarray) -> Scaler:
        """Clip columns with wild values, such as 999999 for "unknown", that would flatten all their others."""
        moments = Moments(*self.moments)
        with np.errstate(all="ignore"):
            reach = np.maximum(moments.highs - self.centres, self.centres - moments.lows) * self.factors
        suspects = np.flatnonzero((reach > _FENCE) & ~self.fixed)
        if not len(suspects):
            return self
        ordered = np.sort(sample[suspects], axis=1)
        last = np.maximum((~np.isnan(ordered)).sum(axis=1) - 1, 0)
        tail = np.ceil(last / 100).astype(np.int64)
        low, high = (ordered[np.arange(len(suspects)), rank] for rank in (tail, last - tail))
        with np.errstate(all="ignore"):
            fence = np.array([low - _FENCE * (high - low), high + _FENCE * (high - low)])
        wild = (high > low) & ((moments.lows[suspects] < fence[0]) | (moments.highs[suspects] > fence[1]))
        ordered, fence, columns = ordered[wild], fence[:, wild], suspects[wild]
        inside = (ordered >= fence[0, :, None]) & (ordered <= fence[1, :, None])
        tame = Scaler.of(Moments.of(np.where(inside, ordered, np.nan)))
        centres, factors, bounds, fixed = map(np.copy, (self.centres, self.factors, self.bounds, self.fixed))
        centres[columns], factors[columns], bounds[:, columns] = (
            tame.centres,
            tame.factors,
            np.nan_to_num(fence),
        )
        fixed[columns] = True
        return replace(self, centres=centres, factors=factors, bounds=bounds, fixed=fixed)

    def without(self, unwanted: np.ndarray) -> Scaler:
        return replace(self, factors=np.where(unwanted, 0, self.factors), fixed=self.fixed | unwanted)

    def updated(self, more: Moments, sample: np.ndarray) -> Scaler:
        """The scaler for the rows seen before and some more, with the same features."""
        new = Scaler.of(Moments(*self.moments).merged(more))
        kept = {
            name: np.where(self.fixed, getattr(self, name), getattr(new, name))
            for name in ("centres", "factors", "bounds")
        }
        return replace(self, moments=new.moments, **kept).fenced(sample)

    def change_to(self, other: Scaler) -> tuple[np.ndarray, np.ndarray]:
        """The `slope` and `shift` with which this scaler's numbers are `slope * the other's + shift`."""
        slope = np.divide(self.factors, other.factors, np.zeros(len(self.factors)), where=other.factors != 0)
        return slope, (other.centres - self.centres) * self.factors

    def write(self, numbers: np.ndarray, rows: np.ndarray) -> None:
        scale_columns(numbers, self.centres, self.factors, self.bounds, rows)
        if len(self.flagged):
            rows[:, len(self.centres) :] = np.isnan(numbers[self.flagged]).T
