"""What each class's rows weigh: as the user gave it, or balanced by how often the class occurs."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from rosenblatt.training.settings import LARGEST_STEP

ClassWeight = Mapping[Any, float] | str | None


def check_class_weight(class_weight: ClassWeight) -> None:
    if isinstance(class_weight, Mapping):
        for label, weight in class_weight.items():
            if not (isinstance(weight, Real) and 0 <= float(weight) <= LARGEST_STEP):
                raise ValueError(
                    f"class_weight gives {label!r} the weight {weight!r}, not a number from 0 to {LARGEST_STEP:g}."
                )
    elif not (class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced")):
        raise ValueError(
            f"The 'class_weight' parameter must be None, 'balanced' or a dict. Got {class_weight!r} instead."
        )


def given_weights(class_weight: Mapping[Any, float], classes: list[Any], complete: bool) -> np.ndarray:
    """One weight a class. If `classes` is `complete`, a stray key beside an unweighted class is a typo."""
    missing = [label for label in classes if label not in class_weight]
    if complete and missing and len(classes) - len(missing) < len(class_weight):
        strays = [label for label in class_weight if label not in classes]
        raise ValueError(f"The classes, {missing}, are not in class_weight, and its keys {strays} are not classes.")
    return np.array([class_weight.get(label, 1.0) for label in classes], np.float64)


def weights_for_fit(class_weight: ClassWeight, classes: list[Any], counts: np.ndarray) -> np.ndarray | None:
    """One weight a class, given the rows that each has in all."""
    if isinstance(class_weight, Mapping):
        return given_weights(class_weight, classes, complete=True)
    return None if class_weight is None else balanced_weight(counts.sum(), len(classes), counts)


def balanced_weight(n_rows: Any, n_classes: Any, class_rows: Any) -> Any:
    return n_rows / (n_classes * class_rows)


def running_balanced_weights(labels: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Each row's balanced weight, counting the `earlier` rows of each class and the rows up to itself."""
    by_class, counts = np.argsort(labels, kind="stable"), np.bincount(labels, minlength=len(earlier))
    class_rows = np.empty(len(labels))
    class_rows[by_class] = np.arange(1, len(labels) + 1) - np.repeat(np.cumsum(counts) - counts - earlier, counts)
    n_classes = np.count_nonzero(earlier) + np.cumsum(class_rows == 1)
    return balanced_weight(earlier.sum() + np.arange(1, len(labels) + 1), n_classes, class_rows)
