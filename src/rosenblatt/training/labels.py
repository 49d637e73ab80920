"""From labels of any kind to class numbers."""

from typing import Any

import numpy as np

from rosenblatt.compiled.learning.labels import number_labels

MOST_CLASSES = 2**16 - 1


def as_labels(y: Any) -> np.ndarray:
    """A 1-D array of labels. NumPy would turn the numbers in a mixed list into text; here they stay numbers."""
    labels = np.asarray(y)
    if labels.dtype.kind in "US" and isinstance(y, list | tuple) and labels.ndim == 1:
        text = str if labels.dtype.kind == "U" else bytes
        if not all(issubclass(kind, text) for kind in set(map(type, y))):
            labels = np.array(y, dtype=object)
    if labels.ndim != 1:
        raise ValueError(f"y should be a 1d array with one label a row, got an array of shape {labels.shape}.")
    return labels


def encode_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each label's position among them as uint16."""
    y = as_labels(y)
    firsts, numbers = _number_objects(y) if y.dtype.kind in "OT" else _number_bits(y)
    seen = y[firsts]
    _check_classes(seen, firsts)
    try:
        classes, positions = _sorted_classes(seen)
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in seen}))
        raise ValueError(f"Unknown label type: y mixes {kinds}. Make the labels all text or all numbers.") from None
    if positions.tolist() == list(range(len(positions))):
        return classes, numbers
    # Two classes are the common case, and a subtraction is several times faster than a look-up.
    return classes, 1 - numbers if positions.tolist() == [1, 0] else positions.astype(np.uint16)[numbers]


def _sorted_classes(seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and the position among them of each label that was `seen`."""
    if seen.dtype.kind not in "iuUSO":  # Labels with different bits may be equal, as 0.0 and -0.0 are.
        return np.unique(seen, return_inverse=True)
    by_rank = seen.argsort()
    return seen[by_rank], by_rank.argsort()


def _number_bits(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    word = min(y.itemsize & -y.itemsize, 8)
    words = np.require(y, requirements=["C", "A"]).view(f"u{word}").reshape(len(y), y.itemsize // word)
    words.flags.writeable = False
    firsts = np.empty(min(len(y), MOST_CLASSES), np.int64)
    numbers = np.empty(len(y), np.uint16)
    count = number_labels(words, np.zeros(2 << len(firsts).bit_length(), np.uint16), firsts, numbers)
    if count < 0:
        _refuse_many(y[firsts], firsts)
    return firsts[:count], numbers


def _number_objects(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first_rows: dict[Any, int] = {}
    try:
        rows = np.fromiter(map(first_rows.setdefault, y.tolist(), range(len(y))), np.int64, len(y))
    except TypeError as error:
        raise ValueError(f"Unknown label type: each label must be one number or text ({error}).") from None
    firsts = np.fromiter(first_rows.values(), np.int64)
    if len(firsts) > MOST_CLASSES:
        _refuse_many(y[firsts], firsts)
    number_of_row = np.empty(len(y), np.uint16)
    number_of_row[firsts] = range(len(firsts))
    return firsts, number_of_row[rows]


def _refuse_many(seen: np.ndarray, firsts: np.ndarray) -> None:
    _check_classes(seen, firsts)
    raise ValueError(f"y has more than {MOST_CLASSES:,} classes. Is it an id, or a quantity?")


def _check_classes(seen: np.ndarray, firsts: np.ndarray) -> None:
    if seen.dtype.kind in "biuUS":
        return
    for label, row in zip(seen.tolist(), firsts, strict=True):
        if label is None or (label == label) not in _TRUE:
            raise ValueError(f"Input y contains NaN or a missing label at row {row}.")
        if isinstance(label, complex):
            raise ValueError(f"Complex data not supported: y has {label} at row {row}.")
        if isinstance(label, float | np.floating) and not float(label).is_integer():
            fault = "Input y contains infinity" if np.isinf(label) else "Unknown label type: continuous. y has"
            raise ValueError(f"{fault} {label} at row {row}, but a classifier needs classes.")


# A set, because pandas' NA answers == with NA, which refuses to be true or false.
_TRUE = {True}
