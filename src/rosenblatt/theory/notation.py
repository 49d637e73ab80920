"""Numbers, vectors, hyperplanes and labels, written as a book would write them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_SHOWN = 6


def format_number(value: float, digits: int | None = 6) -> str:
    """Write a number to `digits` significant digits (None: all), and a whole number in full."""
    value = float(value)
    if value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return repr(value) if digits is None else f"{value:.{digits}g}"


def format_vector(values: Sequence[float] | np.ndarray, digits: int = 6) -> str:
    """Write a vector, leaving out the middle of a long one."""
    if len(values) <= _SHOWN:
        return f"({', '.join(format_number(value, digits) for value in values)})"
    head = ", ".join(format_number(value, digits) for value in values[:3])
    return f"({head}, …, {format_number(values[-1], digits)})"


def format_plane(w: np.ndarray, b: float, digits: int | None = 6, variable: str = "x({})") -> str:
    """Write w . x + b term by term, such as `3x(1) + x(2) - 2`, leaving out the middle of a long sum."""
    used = np.flatnonzero(w)
    shortened = len(used) > _SHOWN
    terms = [(w[j], variable.format(j + 1)) for j in (used[[0, 1, -1]] if shortened else used)]
    if shortened:
        terms.insert(2, (1, "…"))
    if b or not terms:
        terms.append((b, ""))
    text = ""
    for value, name in terms:
        size = "" if name and abs(value) == 1 else format_number(abs(value), digits)
        text += f" {'-' if value < 0 else '+'} {size}{name}"
    return text[3:] if text[1] == "+" else f"-{text[3:]}"


def format_label(label: Any) -> str:
    """Write a class label: text is quoted, with control characters escaped."""
    return repr(str(label)) if isinstance(label, str) else str(label)
