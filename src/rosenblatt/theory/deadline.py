"""How a search gives up."""

import math
import numbers
import time


class Undecided(Exception):
    """A search stopped without an answer. The message is the reason, worded for the user."""


class Deadline:
    """A time limit that long loops check at every turn."""

    def __init__(self, seconds: float | None) -> None:
        if seconds is not None and not (isinstance(seconds, numbers.Real) and seconds >= 0):
            raise ValueError(f"time_limit must be a number of seconds, 0 or more, or None; got {seconds!r}.")
        self._seconds = math.inf if seconds is None else float(seconds)
        self._end = time.monotonic() + self._seconds

    def check(self) -> None:
        if time.monotonic() >= self._end:
            raise Undecided(f"the time limit of {self._seconds:g} s ran out")
