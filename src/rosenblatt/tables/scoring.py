"""A model's scores for the rows of a file, a bounded number at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    import pyarrow as pa

    from rosenblatt.files.source import Source
    from rosenblatt.tables.labels import Classes
    from rosenblatt.tables.model import Feature
    from rosenblatt.tables.parsed import Parsed
    from rosenblatt.tables.parser import AnyBatch, Parser, Purpose
    from rosenblatt.tables.schema import Schema, TableOptions

_MOST_SCORES = 1 << 20


class Predictor(Protocol):
    """What it takes to apply a model to files. `TableModel` describes the methods."""

    @property
    def classes(self) -> Classes: ...
    @property
    def schema(self) -> Schema: ...
    def parser(self, purpose: Purpose, options: TableOptions) -> Parser: ...
    def scores(self, parsed: Parsed) -> np.ndarray: ...
    def predict(self, scores: np.ndarray) -> np.ndarray: ...
    def probabilities(self, scores: np.ndarray) -> np.ndarray: ...
    def id_columns(self, batch: AnyBatch) -> dict[str, pa.Array]: ...
    def top_features(self, count: int) -> dict[str, list[Feature]]: ...


class Scored(NamedTuple):
    """The `rows` of `batch`, with their label keys and scores."""

    batch: AnyBatch
    rows: slice
    labels: np.ndarray
    scores: np.ndarray


def score_source(model: Predictor, parser: Parser, source: Source) -> Iterator[Scored]:
    batch: AnyBatch

    def batches() -> Iterator[AnyBatch]:
        nonlocal batch
        for batch in source:  # noqa: UP028
            yield batch

    size = max(_MOST_SCORES // len(model.classes), 1)
    for parsed in parser.parse_all(batches(), source):
        for start in range(0, parsed.n_rows, size):
            stop = min(start + size, parsed.n_rows)
            part = parsed if parsed.n_rows <= size else parsed.take(np.arange(start, stop))
            yield Scored(batch, slice(start, stop), part.labels, model.scores(part))
