"""Parameters and labels in a model file, with their exact types. Only the types named here are ever built."""

import sys
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import numpy as np

from rosenblatt.files.parts import Arrays, Facts, Parts

_STRINGS = np.dtypes.StringDType()
_TWISTER_WORDS = 624

# For each tag: the type, how a value is written as text, and how it is read.
_SPELT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
}


def _is_plain(value: Any) -> bool:
    if type(value) in (int, float):
        return bool(abs(value) <= sys.float_info.max)
    return value is None or type(value) in (bool, str)


def store_value(value: Any, name: str, nested: bool = False) -> Any:
    """The value as JSON holds it: itself, or an object whose one key says what it is."""
    if _is_plain(value):
        return value
    for tag, (kind, write, _) in _SPELT.items():
        if type(value) is kind:
            return {tag: write(value)}
    if isinstance(value, np.generic) and value.dtype.kind in "biufSUMm":
        item = np.array(value)
        item = item.astype(item.dtype.newbyteorder("<"))
        return {"numpy": [item.dtype.str, item.tobytes().hex()]}
    if isinstance(value, Mapping) and not nested:
        return {"dict": [[store_value(part, name, True) for part in pair] for pair in value.items()]}
    if isinstance(value, np.random.RandomState) and value.get_state(legacy=False)["bit_generator"] == "MT19937":
        _, words, *rest = value.get_state()
        return {"random_state": [np.asarray(words).tolist(), *rest]}
    if isinstance(value, str):  # Such as a StrEnum, which equals its text.
        return str.__str__(value)
    raise ValueError(
        f"{name} holds {value!r}, and a model file, which has no code in it, cannot hold a {type(value).__name__}. "
        "Use plain numbers or text, or pickle the model."
    )


def restore_value(stored: Any, nested: bool = False) -> Any:
    match stored:
        case _ if _is_plain(stored):
            return stored
        case {"dict": [*pairs]} if not nested:
            return {restore_value(key, True): restore_value(value, True) for key, value in pairs}
        case {"numpy": [str(dtype), str(digits)]} if dtype[:2] in ("|b", "|i", "|u", "|S") or dtype[:1] == "<":
            (item,) = _checked_text(np.frombuffer(bytes.fromhex(digits), dtype))
            if item.dtype.kind in "biufSUMm":
                return item
        # NumPy does not check the position, and would read outside the words.
        case {"random_state": [[*words], int(at), int(has_spare), float(spare)]} if 0 <= at <= _TWISTER_WORDS:
            random = np.random.RandomState()
            random.set_state(("MT19937", np.array(words, np.uint32).reshape(_TWISTER_WORDS), at, has_spare, spare))
            if any(words[1:]):  # All zeros stay so for ever, and some draws would never end.
                return random
        case dict() if len(stored) == 1:
            ((tag, text),) = stored.items()
            if tag in _SPELT and isinstance(text, str):
                return _SPELT[tag][2](text)
    raise ValueError("a parameter or label is of no known type")


def store_parameters(parameters: Mapping[str, Any]) -> Facts:
    return {"parameters": {name: store_value(value, f"The parameter {name!r}") for name, value in parameters.items()}}


def restore_parameters(parts: Parts) -> dict[str, Any]:
    return {name: restore_value(value) for name, value in parts.fact("parameters", dict).items()}


def store_labels(name: str, labels: np.ndarray) -> tuple[Facts, Arrays]:
    """A vector of labels: as an array of its own type, or among the facts if it holds objects."""
    if labels.dtype.kind not in "OT":
        return {name: {"form": "array"}}, {f"{name}.values": labels}
    form = "objects" if labels.dtype == object else "strings"
    return {name: {"form": form, "values": [store_value(label, "A label") for label in labels]}}, {}


def restore_labels(parts: Parts, name: str, most: int) -> np.ndarray:
    section = parts.section(name)
    form = section.fact("form", str)
    if form == "array":
        labels = _checked_text(section.any_array("values"))
    elif form == "strings":
        labels = np.array(section.items("values", str), _STRINGS)
    else:
        section.require(form == "objects", "form")
        labels = np.fromiter((restore_value(value, nested=True) for value in section.fact("values", list)), object)
    parts.require(labels.ndim == 1 and 1 <= len(labels) <= most, name)
    return labels


def _checked_text(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "U" and np.frombuffer(array.tobytes(), np.uint32).max(initial=0) > sys.maxunicode:
        raise ValueError("a label is not Unicode")
    return array
