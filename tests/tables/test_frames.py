from datetime import date, datetime
from unittest.mock import MagicMock

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rosenblatt.tables.cells import Cells
from rosenblatt.tables.frames import Frame


@pytest.mark.parametrize(
    ("X", "cells"),
    [
        (pd.DataFrame({"x": pd.cut([1, 7], [0, 5, 9])}), ["(0, 5]", "(5, 9]"]),
        ({"x": [date(2024, 1, 1), datetime(2024, 1, 1, 5)]}, ["2024-01-01", "2024-01-01 05:00:00"]),
        (pd.DataFrame({"x": [datetime(2024, 1, 1), 7]}), ["2024-01-01 00:00:00", "7"]),
        ({"x": [date(2024, 1, 1), None, np.nan]}, [date(2024, 1, 1), None, None]),
        ({"x": np.array(["2024-01"], "datetime64[M]")}, ["2024-01"]),
        (np.array([[1.5]], np.dtype(float).newbyteorder()), ["1.5"]),
        (np.ma.array([[1.0], [2.0]], mask=[[True], [False]]), [None, 2.0]),
        (pa.chunked_array([["a"], ["b"]]), ["a", "b"]),
        (pl.DataFrame({"x": pl.Series([1, None], dtype=pl.Int128), "kind": ["a", "b"]}), [1, None]),
        (pl.DataFrame({"x": pl.Series([2**100, None], dtype=pl.Int128)}), [str(2**100), ""]),
        ({"x": "free prize"}, ["free prize"]),
        ({"x": 1.5, "kind": "red", "day": date(2024, 1, 1), "size": None}, [1.5]),
        ({"x": ["caf\udce9", "thé"]}, ["caf?", "thé"]),
    ],
)
def test_cells_that_arrow_refuses_or_would_change(X, cells):
    assert Frame.of(X).table.column(0).to_pylist() == cells


def test_a_pandas_row_is_not_taken_for_a_column():
    table = pd.DataFrame({"text": ["free prize", "see you"], "sender": ["a", "b"]})
    with pytest.raises(ValueError, match=r"one row of a table.*iloc\[\[0\]\]"):
        Frame.of(table.iloc[0])
    for column in (table["text"], table.set_index("sender")["text"], pd.Series(["free prize", "see you"], ["a", "b"])):
        assert Frame.of(column).table.column(0).to_pylist() == ["free prize", "see you"]


def test_a_lazy_frame_is_named():
    with pytest.raises(TypeError, match=r"LazyFrame.*collect\(\)"):
        Frame.of(pl.LazyFrame({"x": [1]}))


def test_complex_columns_are_refused():
    with pytest.raises(ValueError, match="Complex"):
        Frame.of(pd.DataFrame({"x": [1j]}))


@pytest.mark.parametrize("values", [[b"\xff", b"a"], [{"left": 0}, {"left": 5}]])
def test_categories_that_are_no_text_are_ignored(t, values):
    coded = pa.DictionaryArray.from_arrays([0, 1] * 5, values)
    model = t.train({"coded": coded, "x": [0.5, 1.5] * 5, "label": ["a", "b"] * 5})
    assert dict(model.roles)["coded"] == "ignored"


def test_chunks_that_arrow_cannot_combine():
    """It leaves a column of over 2 GB of text in several chunks."""
    table = MagicMock(**{"__len__.return_value": 3, "get_total_buffer_size.return_value": 3 << 30})
    table.slice().combine_chunks.return_value = pa.table({"x": pa.chunked_array([["a", "b"], ["c"]])})
    assert [(len(batch), batch.locate(0)) for batch in Frame(table, True).batches()] == [(2, "row 0"), (1, "row 2")]


def test_text_columns_that_together_overflow_32_bit_offsets(monkeypatch):
    def concat(arrays, original=pa.concat_arrays):
        if arrays[0].type == pa.string():
            raise pa.ArrowInvalid("offset overflow while concatenating arrays")
        return original(arrays)

    monkeypatch.setattr(pa, "concat_arrays", concat)
    assert Cells.of([pa.array(["a"]), pa.array(["b"])]).text(1, 0) == "b"
