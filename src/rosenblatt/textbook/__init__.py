"""The perceptron as textbooks state it, with every update on record."""

from rosenblatt.textbook.algorithms import dual, pocket, primal
from rosenblatt.textbook.steps import Step
from rosenblatt.textbook.trace import DualTrace, PocketTrace, Trace

__all__ = ["DualTrace", "PocketTrace", "Step", "Trace", "dual", "pocket", "primal"]
