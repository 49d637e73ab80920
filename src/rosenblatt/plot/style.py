"""Colours and markers. Each class differs in both, so that colour is never the only clue."""

from typing import Any

# Okabe and Ito's palette for colour-blind readers. Seven colours and eight markers give 56 distinct pairs.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
_MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")

SHADE = 0.15


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def marker(index: int) -> Any:
    return _MARKERS[index % len(_MARKERS)]
