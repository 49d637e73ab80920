"""Pictures of a classifier, of its learning curve, and of a trace step by step."""

from rosenblatt.plot.animation import animate
from rosenblatt.plot.boundaries import boundary
from rosenblatt.plot.curves import history

__all__ = ["animate", "boundary", "history"]
