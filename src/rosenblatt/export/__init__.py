"""ONNX export. The `onnx` package is optional, so it is loaded at the first export."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import onnx
    from numpy.typing import DTypeLike


def to_onnx(model: Any, dtype: DTypeLike | None = None) -> onnx.ModelProto:
    """An ONNX model that predicts the labels that `model` does.

    A `Perceptron` or a model of svmlight rows takes one matrix, `X`. A model of a table takes a vector for each
    column that it uses, under the column's name. The outputs are `label`, `scores` as `decision_function` gives
    them, and for a `TableClassifier` its calibrated `probabilities`.

    Parameters
    ----------
    model : Perceptron or TableClassifier
    dtype : {"float32", "float64"}, optional
        The type of `X`, by default float32, or of a table's number columns, by default float64.
        The arithmetic is always in float64.

    Raises
    ------
    ValueError
        For a kernel model or a column of free text.

    Examples
    --------
    >>> import rosenblatt
    >>> model = rosenblatt.Perceptron().fit([[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"])
    >>> graph = rosenblatt.to_onnx(model).graph
    >>> [each.name for each in graph.input], [each.name for each in graph.output]
    (['X'], ['label', 'scores'])
    """
    if find_spec("onnx") is None:
        raise ModuleNotFoundError("ONNX export needs the onnx package. Install it with: pip install onnx", name="onnx")
    from rosenblatt.export.classifiers import export

    return export(model, dtype)
