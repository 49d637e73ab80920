"""Probabilities from scores, fitted on held-out rows. The likeliest class is always the predicted one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_MOST_SCORES = 500_000
_FEWEST_FOR_OFFSET = 20  # Rows of the rarer class.
FLAT = 1e-3


class Calibration(NamedTuple):
    """The probabilities are `softmax(sharpness * scores)`.

    With two classes the log-odds are `sharpness * score + offset`, since a margin favours the commoner class.
    Where that would contradict the score's sign, they are `FLAT * sharpness * score`: all but even.
    """

    sharpness: float
    offset: float = 0.0

    @classmethod
    def fit(cls, scores: np.ndarray, labels: np.ndarray) -> Calibration:
        """The least log loss on held-out (rows, units) scores.

        As in Platt's method the targets are softened, so that a few rows that are all right do not claim
        certainty.
        """
        step = -(-scores.size // _MOST_SCORES)
        scores, labels = scores[::step], labels[::step]
        plain = cls(_fit_sharpness(scores, labels))
        if scores.shape[1] > 1 or np.bincount(labels, minlength=2).min() < _FEWEST_FOR_OFFSET:
            return plain
        factor, offset = _fit_line(plain.sharpness * scores[:, 0], labels)
        return cls(factor * plain.sharpness, offset) if factor > 0 else plain

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        logits = self.sharpness * scores
        if scores.shape[1] == 1:
            line, flat = logits + self.offset, FLAT * logits
            logits = np.where(scores > 0, np.maximum(line, flat), np.minimum(line, flat))
        return _softmax(_logits(logits))

    def moved_to(self, other: Calibration, share: float) -> Calibration:
        return Calibration(*(mine + share * (theirs - mine) for mine, theirs in zip(self, other, strict=True)))


def _logits(scores: np.ndarray) -> np.ndarray:
    """A column a class, less the row's greatest. A lone score is the second class's lead over the first."""
    if scores.shape[1] == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    return scores - scores.max(axis=1, keepdims=True)


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits)
    return weights / weights.sum(axis=1, keepdims=True)


def _fit_line(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Logistic regression on one variable, by Newton's steps that are halved until the loss falls."""
    design, line = np.column_stack([scores, np.ones(len(scores))]), np.array([1.0, 0.0])
    targets = (labels * float(len(labels)) + 1) / (len(labels) + 2)

    def loss(line: np.ndarray) -> float:
        logits = design @ line
        return float(np.mean(np.logaddexp(0, logits) - targets * logits))

    for _ in range(30):
        chances, before = (1 + np.tanh(design @ line / 2)) / 2, loss(line)
        curvature = (design.T * (chances * (1 - chances))) @ design
        step = np.linalg.lstsq(curvature, design.T @ (chances - targets))[0]
        while (after := loss(line - step)) > before:
            step /= 2
        line -= step
        if before - after < 1e-6:
            break
    return float(line[0]), float(line[1])


def _fit_sharpness(scores: np.ndarray, labels: np.ndarray) -> float:
    logits = _logits(scores)
    size = -logits.mean()
    if size == 0:
        return 1.0
    logits /= size
    doubt = 2 / (len(labels) + 2)
    wanted = (1 - doubt) * logits[np.arange(len(labels)), labels].mean() + doubt * logits.mean()
    # The slope of the loss only rises, so Newton's steps can be kept inside a bracket.
    low, high, sharpness = 1e-3, 1e3, 1.0
    for _ in range(60):
        weighted = _softmax(sharpness * logits) * logits
        expected = weighted.sum(axis=1)
        slope, curvature = expected.mean() - wanted, ((weighted * logits).sum(axis=1) - expected**2).mean()
        low, high = (sharpness, high) if slope < 0 else (low, sharpness)
        guess = sharpness - slope / max(curvature, 1e-300)
        if abs(guess - sharpness) < 1e-4 * sharpness or high < 1.001 * low:
            break
        sharpness = guess if low < guess < high else np.sqrt(low * high)
    return float(sharpness / size)
