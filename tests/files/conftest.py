import io
import sys
from types import SimpleNamespace

import pytest

from rosenblatt.files import text
from rosenblatt.files.options import ReadOptions
from rosenblatt.files.source import Source


@pytest.fixture
def write(tmp_path):
    def write(content, name="data"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """Read a table, given as its content or its paths, into plain lists."""

    def read(content, numbers=(), **options):
        source = Source(write(content) if isinstance(content, str | bytes) else content, ReadOptions(**options))
        source.expect_numbers(numbers)
        batches = list(source)
        rows = [list(row.values()) for batch in batches for row in batch.columns.to_pylist()]
        places = [batch.place(row).rpartition(", ")[2] for batch in batches for row in range(len(batch))]
        return SimpleNamespace(
            names=source.column_names, rows=rows, places=places, notes=" ".join(source.notes), source=source
        )

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    """Cut even small files into many blocks."""
    monkeypatch.setattr(text, "HEAD_BYTES", 301)
    monkeypatch.setattr(text, "BLOCK_BYTES", 157)
    monkeypatch.setattr("rosenblatt.files.delimited._BLOCK_BYTES_PER_COLUMN", 1)


@pytest.fixture
def pipe_in(monkeypatch):
    return lambda data: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
