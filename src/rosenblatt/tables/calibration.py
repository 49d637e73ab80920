"""Probabilities from scores: a softmax whose one factor, the sharpness, is fitted on held-out rows.

A positive factor cannot reorder the classes, so the likeliest class is always the predicted one.
"""

import numpy as np

MOST_SCORES = 500_000


def _logits(scores: np.ndarray) -> np.ndarray:
    """A column a class, less the row's greatest. A lone score is the second class's lead over the first."""
    if scores.shape[1] == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    return scores - scores.max(axis=1, keepdims=True)


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits)
    return weights / weights.sum(axis=1, keepdims=True)


def probabilities(scores: np.ndarray, sharpness: float) -> np.ndarray:
    return _softmax(sharpness * _logits(scores))


def fit_sharpness(scores: np.ndarray, labels: np.ndarray) -> float:
    """The sharpness with the least log loss on held-out (rows, units) scores.

    As in Platt's method the targets are softened, by one row's worth in all, so that a few rows that are all
    right do not claim certainty.
    """
    step = -(-scores.size // MOST_SCORES)
    logits, labels = _logits(scores[::step]), labels[::step]
    size = -logits.mean()
    if size == 0:
        return 1.0
    logits /= size
    doubt = 2 / (len(labels) + 2)
    wanted = (1 - doubt) * logits[np.arange(len(labels)), labels].mean() + doubt * logits.mean()
    # The slope of the loss rises and is concave or nearly so; Newton's steps are kept inside a bracket.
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
