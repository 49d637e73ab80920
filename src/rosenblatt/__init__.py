"""A fast, exact and teachable perceptron."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rosenblatt import distributed as distributed
    from rosenblatt import plot, textbook
    from rosenblatt.estimators.from_files import train_files
    from rosenblatt.estimators.kernel import KernelPerceptron
    from rosenblatt.estimators.perceptron import Perceptron
    from rosenblatt.estimators.saving import load, save
    from rosenblatt.estimators.table import TableClassifier
    from rosenblatt.export import to_onnx
    from rosenblatt.theory import check_separable, mistake_bound

__version__ = "0.1.0"

# `distributed` is not listed, so that `import *` works without Dask.
__all__ = [
    "KernelPerceptron",
    "Perceptron",
    "TableClassifier",
    "check_separable",
    "load",
    "mistake_bound",
    "plot",
    "save",
    "textbook",
    "to_onnx",
    "train_files",
]

# Names load on first use, so that the command line never pays for scikit-learn or Matplotlib.
_HOMES = {
    "KernelPerceptron": "estimators.kernel",
    "Perceptron": "estimators.perceptron",
    "TableClassifier": "estimators.table",
    "check_separable": "theory",
    "load": "estimators.saving",
    "mistake_bound": "theory",
    "save": "estimators.saving",
    "to_onnx": "export",
    "train_files": "estimators.from_files",
}
_SUBMODULES = ("distributed", "plot", "textbook")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"rosenblatt.{_HOMES[name]}"), name)
    if name in _SUBMODULES:
        return import_module(f"rosenblatt.{name}")
    raise AttributeError(f"module 'rosenblatt' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
