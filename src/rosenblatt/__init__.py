"""A fast, exact and teachable perceptron."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rosenblatt import plot, textbook
    from rosenblatt.estimators.kernel import KernelPerceptron
    from rosenblatt.estimators.perceptron import Perceptron
    from rosenblatt.estimators.table import TableClassifier
    from rosenblatt.theory import check_separable, mistake_bound

__version__ = "0.1.0"

__all__ = ["KernelPerceptron", "Perceptron", "TableClassifier", "check_separable", "mistake_bound", "plot", "textbook"]

# Names load on first use, so that the command line never pays for scikit-learn or Matplotlib.
_HOMES = {
    "KernelPerceptron": "estimators.kernel",
    "Perceptron": "estimators.perceptron",
    "TableClassifier": "estimators.table",
    "check_separable": "theory",
    "mistake_bound": "theory",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"rosenblatt.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"rosenblatt.{name}")
    raise AttributeError(f"module 'rosenblatt' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
