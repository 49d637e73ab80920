"""Damaged files are read or clearly refused. Run with NUMBA_BOUNDSCHECK=1 to check the kernels' indices too."""

import contextlib
import gzip
import io
import random

import numpy as np
import pandas as pd
import pytest

from rosenblatt.files.batches import InputError
from rosenblatt.files.source import Source

ROUNDS = 120
PIECES = [*(bytes([byte]) for byte in b'"",,;\t \n\n\r:#-.e09\0\xff\xe9'), b"9" * 25, b"qid:", b'"\n"', b"\r\n"]
FRAME = pd.DataFrame({"x": np.arange(40) / 8, "t": ['a, "b"', "c\nd", "é", ""] * 10, "y": [0, 1] * 20})
NUMBERS = FRAME[["x", "y"]].to_csv(index=False).encode()
SVMLIGHT = b"".join(b"%d qid:1 %d:0.5 77:-1e-3 # c\n" % (i % 2, i) for i in range(40))


def workbook():
    FRAME.to_excel(file := io.BytesIO(), index=False)
    return file.getvalue()


SEEDS = {
    "csv": lambda: FRAME.to_csv(index=False).encode(),
    "tsv": lambda: FRAME.to_csv(sep="\t", header=False).encode(),
    "utf-16": lambda: FRAME.to_csv().encode("utf-16"),
    "numbers": lambda: NUMBERS,
    "tiny": lambda: b"a,b\n1,2\n",
    "gzip": lambda: gzip.compress(NUMBERS, mtime=0),
    "svmlight": lambda: SVMLIGHT,
    "parquet": FRAME.to_parquet,
    "xlsx": workbook,
}


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 1, 1, 1, 9])] = rng.choice([*PIECES, b""])
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.2 else data)


def cells_of(source):
    rows = []
    for batch in source:
        assert batch.place(len(batch) - 1).startswith(source.name)
        if source.kind == "table":
            batch.columns.validate(full=True)
            assert batch.columns.schema.names == source.column_names
            rows += [list(row.values()) for row in batch.columns.to_pylist()]
        else:
            assert batch.indptr[-1] == len(batch.indices) == len(batch.values)
            assert (np.diff(batch.indptr) >= 0).all()
            assert ((batch.indices >= 0) & (batch.indices < batch.n_features)).all()
            assert np.isfinite(batch.values).all()
    return rows


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("form", SEEDS)
def test_damaged_files_are_read_or_refused(write, form):
    rng, seed = random.Random(form), SEEDS[form]()
    refusals = []
    for _ in range(ROUNDS):
        path = write(damaged(seed, rng))
        try:
            cells_of(Source(path))
        except InputError as error:
            refusals.append(str(error))
    assert refusals
    assert all(message.startswith(str(path)) for message in refusals)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("form", ["csv", "tsv", "numbers"])
def test_expecting_numbers_changes_no_cell(write, form):
    rng, seed = random.Random(form), SEEDS[form]()
    compared = 0
    for _ in range(ROUNDS):
        path = write(damaged(seed, rng))
        strings = None
        with contextlib.suppress(InputError):
            strings = cells_of(Source(path))
        if strings is None:
            continue
        source = Source(path)
        source.expect_numbers(source.column_names)
        for as_strings, as_numbers in zip(strings, cells_of(source), strict=True):
            for cell, value in zip(as_strings, as_numbers, strict=True):
                if isinstance(value, float):
                    assert value == pytest.approx(float(cell), rel=1e-15)
                else:
                    assert value == cell or (value is None and not cell.strip())
        compared += 1
    assert compared > ROUNDS / 10
