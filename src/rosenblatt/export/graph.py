"""Writing an ONNX graph as formulas."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from rosenblatt import __version__

# onnxruntime lags behind the versions that `onnx` would choose.
_IR_VERSION = 8
_OPSETS = {"": 17, "ai.onnx.ml": 2}
_MOST_BYTES = 2**31 - 2**24  # Protocol buffers end at 2 GiB.
_NEUTRAL = {"Add": 0, "Sub": 0, "Mul": 1}

ROWS = "rows"


def element_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _is_almost(operand: Any, neutral: int) -> bool:
    """Whether this is a single number that only float32 would take for `neutral`."""
    if isinstance(operand, str) or np.size(operand) != 1:
        return False
    number = np.asarray(operand).item()
    return 0 < abs(number - neutral) < 1 and bool(np.float32(number) == neutral)


class Graph:
    """Values are known by their names. An operand that is not a name becomes a constant."""

    def __init__(self, input_names: Iterable[str]) -> None:
        self._taken = set(input_names)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._bytes = 0

    def _fresh(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def _count(self, n_bytes: int) -> None:
        self._bytes += n_bytes
        if self._bytes > _MOST_BYTES:
            raise ValueError("The model has more than the 2 GB of weights and categories that an ONNX file can hold.")

    def _named(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand)
        self._count(array.nbytes)
        name = self._fresh(f"constant{len(self._constants)}")
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """Apply an operator, and return the name of its result."""
        if operator in _NEUTRAL and any(_is_almost(operand, _NEUTRAL[operator]) for operand in operands):
            return self._in_other_words(operator, *operands)
        result = self._fresh(f"{operator}{len(self._nodes)}")
        self._nodes.append(helper.make_node(operator, list(map(self._named, operands)), [result], **attributes))
        self._count(self._nodes[-1].ByteSize())
        return result

    def _in_other_words(self, operator: str, first: Any, second: Any) -> str:
        """onnxruntime drops x + 0, x - 0 and x * 1, and judges the constant in float32. It leaves these forms alone."""
        if operator == "Add":
            return self("Sum", first, second)
        negated = np.negative(second)
        return self("Sum", first, negated) if operator == "Sub" else self("Neg", self("Mul", first, negated))

    def cast(self, value: str, dtype: Any) -> str:
        return self("Cast", value, to=element_type(dtype))

    def input(self, name: str, dtype: Any, shape: Sequence[int | str], meaning: str) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, element_type(dtype), shape, meaning))
        return name

    def output(self, name: str, value: str, dtype: Any, shape: Sequence[int | str], meaning: str) -> None:
        name = self._fresh(name)
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, element_type(dtype), shape, meaning))

    def model(self, metadata: Mapping[str, Any]) -> onnx.ModelProto:
        domains = sorted({node.domain for node in self._nodes})
        model = helper.make_model(
            helper.make_graph(self._nodes, "perceptron", self._inputs, self._outputs, self._constants),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid(domain, _OPSETS[domain]) for domain in domains],
            producer_name="rosenblatt",
            producer_version=__version__,
        )
        helper.set_model_props(model, {key: json.dumps(value, ensure_ascii=False) for key, value in metadata.items()})
        return model
