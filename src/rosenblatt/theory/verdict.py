"""The answer of `check_separable`, and the sentence that it prints as."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.theory.notation import format_label, format_plane, format_vector

_LISTED = 6
_SEPARATORS = {1: "threshold", 2: "line", 3: "plane"}


@dataclass(frozen=True, eq=False, repr=False)
class Separability:
    """Whether a hyperplane separates two classes, with the evidence. It prints as a sentence.

    Attributes
    ----------
    separable : bool or None
        None if neither answer could be proved. `bool(result)` is this value, and raises if it is None.
    classes : ndarray
        The labels: the negative class, then the positive one.
    n_features : int
    w : ndarray or None
    b : float or None
        If separable, `w . x + b` is above 0 on every positive row and below 0 on every negative row.
    rows : ndarray or None
    weights : ndarray or None
        If not separable, zero-based rows and their weights, which sum to 1 within each class. The two
        classes' weighted means are the same point. Exact weights are proved to exist; these are floats near them.
    row_signs : ndarray or None
        The class of each of `rows`, as -1 or +1.
    point : ndarray or None
        If not separable, that point: it lies in both convex hulls.
    reason : str or None
        If undecided, why.
    """

    separable: bool | None
    classes: np.ndarray
    n_features: int
    w: np.ndarray | None = None
    b: float | None = None
    rows: np.ndarray | None = None
    weights: np.ndarray | None = None
    row_signs: np.ndarray | None = None
    point: np.ndarray | None = None
    reason: str | None = None

    def __bool__(self) -> bool:
        if self.separable is None:
            raise ValueError(f"The result is neither true nor false: {self.reason}. Test `.separable` instead.")
        return self.separable

    def __repr__(self) -> str:
        labels = [format_label(label) for label in self.classes]
        separator = _SEPARATORS.get(self.n_features, "hyperplane")
        if self.w is not None and self.b is not None:
            if len(labels) == 1:
                return f"Linearly separable: every point is of class {labels[0]}, so there is nothing to split."
            plane = format_plane(self.w, self.b, digits=None) if self.n_features <= 3 else "w·x + b"
            return (
                f"Linearly separable: the {separator} {plane} = 0 has every point of class {labels[1]} on its "
                f"positive side and every point of class {labels[0]} on its negative side."
            )
        if self.rows is not None and self.point is not None:
            first, second = (_describe(self.rows[self.row_signs == sign]) for sign in (-1, 1))
            where = f", {format_vector(self.point)}" if self.n_features <= _LISTED else ""
            return (
                f"Not linearly separable: {first} (class {labels[0]}) and {second} (class {labels[1]}) are the "
                f"same point{where}, and no {separator} can have that point on both sides. Rows count from 0."
            )
        return f"Undecided: {self.reason}."


def _describe(rows: np.ndarray) -> str:
    if len(rows) == 1:
        return f"row {rows[0]}"
    if len(rows) > _LISTED:
        return f"a weighted mean of {len(rows)} rows"
    return f"a weighted mean of rows {', '.join(map(str, rows[:-1]))} and {rows[-1]}"
