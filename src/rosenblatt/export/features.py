"""A table model's inputs and scores as a graph. It mirrors `Encoder.encode`, float32 rounding included."""

import itertools
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.compiled.features.assemble import LARGEST
from rosenblatt.compiled.features.tokens import CATEGORY, LONGEST_CODE
from rosenblatt.export.graph import ROWS, Graph
from rosenblatt.files.missing import MISSING
from rosenblatt.files.names import column_names
from rosenblatt.files.wording import excerpt
from rosenblatt.tables import tokens
from rosenblatt.tables.calendar import DATE_PARTS, date_parts
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.encoder import Encoder
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.schema import FEATURE_ROLES, Role
from rosenblatt.tables.statistics import number_owners

_MEANINGS = {
    Role.NUMBER: "A number, or NaN if missing.",
    Role.DATE: "A date as seconds since 1970 in UTC, or NaN if missing.",
    Role.CATEGORY: "A category, or an empty string if missing.",
}
_DAY = 86_400


def table_scores(model: TableModel, dtype: Any) -> tuple[Graph, str]:
    """A graph with the model's inputs, and the name of its (rows, units) scores."""
    encoder, (coef, intercept) = model.encoder, model.weights
    used = [i for i, role in enumerate(encoder.roles) if role in FEATURE_ROLES]
    if not (len(encoder.keys) if model.schema.is_sparse else used):
        raise ValueError("The model has no feature yet, so there is nothing to export to ONNX.")
    if model.schema.is_sparse:
        graph = Graph(["X"])
        features = _svmlight_features(graph, encoder, dtype or np.float32)
        return graph, graph("Add", graph("MatMul", features, coef.T), intercept)

    names = model.schema.names
    if len(set(names) - {""}) < len(names):
        names = column_names(names)
    graph = Graph(names[i] for i in used)
    types = {Role.NUMBER: dtype or np.float64, Role.DATE: np.float64, Role.CATEGORY: object}
    for i in used:
        _check_exportable(encoder, i)
        graph.input(names[i], types[encoder.roles[i]], [ROWS], _MEANINGS[encoder.roles[i]])

    # What each category adds to the scores. A constant column is no input, so it always adds its one value's.
    effects = coef.T[encoder.first_token :][: len(encoder.keys)] * encoder.factors[:, None]
    total: Any = intercept + effects[~np.isin(encoder.names.columns, used)].sum(axis=0)
    if scaled := _scaled_features(graph, encoder, {i: names[i] for i in used}):
        features, places = scaled
        total = graph("Add", total, graph("MatMul", features, coef.T[places]))
    for i in used:
        if encoder.roles[i] == Role.CATEGORY:
            total = graph("Add", total, _category_effect(graph, encoder, i, names[i], effects))
    return graph, total


def _refusal(encoder: Encoder, column: int, cause: str, way_round: str = "") -> ValueError:
    name = encoder.schema.names[column]
    return ValueError(
        f"The column {name!r} {cause}, which cannot be exported to ONNX. {way_round or 'Train without it'}, "
        f"or give it the role 'ignored' (--role {name + '=ignored'!r}; in Python, roles={{{name!r}: 'ignored'}})."
    )


def _check_exportable(encoder: Encoder, column: int) -> None:
    if encoder.roles[column] == Role.TEXT:
        raise _refusal(encoder, column, "is free text", "Give it the role 'category' if its values repeat")
    if encoder.roles[column] == Role.NUMBER and len(words := np.flatnonzero(encoder.names.columns == column)):
        cause = f"mixes numbers with words such as {excerpt(encoder.names.spelling(words[0]))}"
        raise _refusal(encoder, column, cause, "Train with those cells left empty, give it the role 'category'")


def _rounded(graph: Graph, value: str) -> str:
    return graph.cast(graph.cast(value, np.float32), np.float64)


def _svmlight_features(graph: Graph, encoder: Encoder, dtype: Any) -> str:
    indices, scaler = encoder.keys.astype(np.int64), encoder.scaler
    X = graph.input("X", dtype, [ROWS, int(indices.max()) + 1], "Column j holds svmlight index j, or 0 if absent.")
    values = graph("Mul", graph.cast(graph("Gather", X, indices, axis=1), np.float32), encoder.factors)
    values = graph("Clip", values, np.float32(-LARGEST), np.float32(LARGEST))
    shifts = np.pad(-scaler.centres * scaler.factors, (0, len(indices) - scaler.width))
    return graph.cast(graph("Add", values, shifts.astype(np.float32)), np.float64)


def _scaled_features(graph: Graph, encoder: Encoder, inputs: dict[int, str]) -> tuple[str, np.ndarray] | None:
    """The features that come from number and date inputs, and their places among the model's."""
    schema, scaler = encoder.schema, encoder.scaler
    kept = np.flatnonzero(np.isin(number_owners(schema), list(inputs)))
    if not len(kept):
        return None
    vectors = [graph.cast(inputs[i], np.float64) for i in schema.having(Role.NUMBER) if i in inputs]
    columns = [graph("Unsqueeze", vector, [1]) for vector in vectors]
    columns += [_date_parts(graph, graph("Unsqueeze", inputs[i], [1])) for i in schema.having(Role.DATE) if i in inputs]
    numbers = graph("Concat", *columns, axis=1)
    present = _is_finite(graph, numbers)
    clipped = graph("Min", graph("Max", numbers, scaler.bounds[0, kept]), scaler.bounds[1, kept])
    scaled = graph("Mul", graph("Sub", clipped, scaler.centres[kept]), scaler.factors[kept])
    features = _rounded(graph, graph("Where", present, scaled, 0.0))
    if len(scaler.flagged):
        gaps = graph("Gather", graph("Not", present), np.searchsorted(kept, scaler.flagged), axis=1)
        features = graph("Concat", features, graph.cast(gaps, np.float64), axis=1)
    return features, np.concatenate([kept, np.arange(len(scaler.centres), scaler.width)])


def _is_finite(graph: Graph, value: str) -> str:
    return graph("Less", graph("Abs", value), np.inf)


def _date_parts(graph: Graph, seconds: str) -> str:
    """`calendar.date_parts` of one (rows, 1) column."""
    present = _is_finite(graph, seconds)
    whole = graph.cast(graph("Where", present, seconds, 0.0), np.int64)
    clock = graph("Mod", whole, _DAY)
    days = graph("Div", graph("Sub", whole, clock), _DAY)
    weekday = graph("Mod", graph("Add", days, DATE_PARTS.index("=Thursday") - DATE_PARTS.index("=Monday")), 7)
    parts = [
        graph("Add", graph.cast(days, np.float64), graph("Div", graph.cast(clock, np.float64), float(_DAY))),
        *_sine_and_cosine(graph, clock),
        graph.cast(graph("Equal", weekday, np.arange(7)), np.float64),
        graph.cast(graph("Equal", _month(graph, days), np.arange(12)), np.float64),
    ]
    return graph("Where", present, graph("Concat", *parts, axis=1), np.nan)


def _sine_and_cosine(graph: Graph, clock: str) -> tuple[str, str]:
    """Of the time of day, from tables of its minute and its second.

    In a column that has only 06:00 and 18:00, scaling magnifies the cosine's last bit, which a runtime's own
    Cos would get differently.
    """

    def look_up(seconds: np.ndarray, place: str) -> list[str]:
        return [graph("Gather", table, place) for table in date_parts(seconds[None])[1:3]]

    sin_a, cos_a = look_up(np.arange(0.0, _DAY, 60), graph("Div", clock, 60))
    sin_b, cos_b = look_up(np.arange(60.0), graph("Mod", clock, 60))
    return (
        graph("Add", graph("Mul", sin_a, cos_b), graph("Mul", cos_a, sin_b)),
        graph("Sub", graph("Mul", cos_a, cos_b), graph("Mul", sin_a, sin_b)),
    )


def _month(graph: Graph, days: str) -> str:
    """The month, from 0, of days since 1970.

    Counted from 1 March 2000, every leap day ends its year, four years, century or 400 years, and any five
    months have 153 days.
    """
    day = graph("Mod", graph("Sub", days, 11_017), 146_097)
    for four_periods in (146_097, 1461):  # The day within its century, then within its year.
        day = graph("Div", graph("Mod", graph("Add", graph("Mul", day, 4), 3), four_periods), 4)
    since_march = graph("Div", graph("Add", graph("Mul", day, 5), 2), 153)
    return graph("Mod", graph("Add", since_march, 2), 12)


def _category_effect(graph: Graph, encoder: Encoder, column: int, name: str, effects: np.ndarray) -> str:
    """The (rows, units) scores that a category column adds. An unseen value adds nothing."""
    own = np.flatnonzero(encoder.names.columns == column)
    # ONNX cannot trim or hash text, so the model itself is asked about the likely spellings of each value.
    values = {encoder.names.spelling(token) for token in own.tolist()}
    values = {spelling for value in values for spelling in tokens.letter_cases(value)}
    values |= {value.removesuffix(".0") for value in values} | {f"{value}.0" for value in values} | MISSING
    values |= {unicodedata.normalize("NFD", value) for value in values}
    values |= {value.replace(" ", "\N{NO-BREAK SPACE}") for value in values}
    spellings = sorted({padded for value in values for padded in (value, f" {value}", f"{value} ")})
    cells = Cells.of([pa.array(spellings, pa.large_string())], suffix=tokens.SHAPES)
    found = encoder.find(tokens.split(cells, np.array([column]), np.array([CATEGORY])).keys)
    if len(lost := np.setdiff1d(own, found)):
        cause = f"has a very long value, {excerpt(encoder.names.spelling(lost[0]))}"
        raise _refusal(encoder, column, cause, "Train with shorter values")
    known = itertools.compress(spellings, found >= 0)
    places = dict(zip(known, np.searchsorted(own, found[found >= 0]).tolist(), strict=True))
    if "" in places:
        places.setdefault("None", places[""])  # This is what onnxruntime makes of Python's None.
    place = _look_up(graph, name, places, len(own))
    # Mixed case such as "McDonald" cannot be foreseen. "C", the one locale that every machine has, lowers only ASCII.
    words = {value: at for value, at in places.items() if len(value.strip()) > LONGEST_CODE and value != "None"}
    if words:
        # onnxruntime cannot lower zero rows, and onnx's reference evaluator would drop an empty filler.
        padded = graph("Concat", name, np.array(["-"], object), axis=0)
        lowered = graph("StringNormalizer", padded, case_change_action="LOWER", is_case_sensitive=1, locale="C")
        words = {value.encode().lower().decode(): at for value, at in words.items()}
        place = graph("Min", place, graph("Slice", _look_up(graph, lowered, words, len(own)), [0], [-1]))
    return graph("Gather", np.pad(effects[own], ((0, 1), (0, 0))), place)


def _look_up(graph: Graph, texts: str, places: dict[str, int], default: int) -> str:
    keys, values = list(places), list(places.values())
    return graph(
        "LabelEncoder", texts, domain="ai.onnx.ml", keys_strings=keys, values_int64s=values, default_int64=default
    )
