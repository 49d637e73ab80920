"""What a long job reports while it runs."""

from collections.abc import Callable
from typing import Literal, NamedTuple


class ProgressEvent(NamedTuple):
    stage: Literal["reading", "learning"]
    rows: int
    """Rows read so far, or rows visited so far in all passes. After a resume, earlier runs count too."""
    fraction: float | None
    """How much of the stage is done, from 0 to 1. None while reading input of unknown size."""
    accuracy: float | None = None
    """While learning: the share of this pass's rows that were classed right just before they were learned from."""


OnProgress = Callable[[ProgressEvent], None]
