"""Proofs about a data set: whether a hyperplane separates it, and how many updates that can take."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rosenblatt.theory.novikoff import MistakeBound, mistake_bound
    from rosenblatt.theory.separability import check_separable
    from rosenblatt.theory.verdict import Separability

__all__ = ["MistakeBound", "Separability", "check_separable", "mistake_bound"]

# Traces share `problem` and `notation`, and should not wait for SciPy's solvers to load.
_HOMES = {
    "MistakeBound": "novikoff",
    "mistake_bound": "novikoff",
    "check_separable": "separability",
    "Separability": "verdict",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
