"""Gradient methods, which need only products with the data and so scale to any width."""

from typing import Any

import numpy as np
from scipy import optimize

from rosenblatt.theory.deadline import Deadline

_MAX_STEPS = 200


def rough_separator(points: Any, deadline: Deadline) -> np.ndarray:
    """Descend the squared hinge loss. That separates easy data, and shows which rows are hard in the rest."""
    lowest = -np.inf

    def loss(normal: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal lowest
        deadline.check()
        scores = points @ normal
        lowest = scores.min()
        shortfall = np.maximum(1 - scores, 0)
        return shortfall @ shortfall / 2, -(shortfall @ points)

    def stop_when_separated(_: np.ndarray) -> None:
        if lowest > 0.01:
            raise StopIteration

    start = np.zeros(points.shape[1])
    options = {"maxiter": _MAX_STEPS, "ftol": 1e-4}
    return optimize.minimize(loss, start, jac=True, method="L-BFGS-B", callback=stop_when_separated, options=options).x


def widest_multipliers(points: Any, deadline: Deadline) -> np.ndarray:
    """Approach the multipliers of the widest margin: maximise sum(m) - ||m @ points||^2 / 2 over m >= 0."""

    def loss(multipliers: np.ndarray) -> tuple[float, np.ndarray]:
        deadline.check()
        normal = multipliers @ points
        return normal @ normal / 2 - multipliers.sum(), points @ normal - 1

    start = np.zeros(points.shape[0])
    options = {"maxiter": 10 * _MAX_STEPS, "ftol": 1e-14, "gtol": 1e-8}
    return optimize.minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=optimize.Bounds(0, np.inf), options=options
    ).x
