"""What the readers hand on: batches of rows that know where they came from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import NDArray


class InputError(ValueError):
    """A file cannot be read. The message names the file, the line where there is one, and the cause."""


def _row_number(row: int) -> str:
    return f"row {row + 1}"


@dataclass
class Batch:
    """Consecutive rows of a table.

    Text formats and workbooks give string columns, free of nulls, with the cells as written. The exception is
    a column named in `Source.expect_numbers`, which may come as finite float64 with null for an empty cell.
    Parquet gives its own types. Without a header the columns are named "column 1", "column 2" and so on.
    """

    columns: pa.RecordBatch
    origin: str = "the table"
    has_header: bool = True
    locate: Callable[[int], str] = _row_number

    def __len__(self) -> int:
        return int(self.columns.num_rows)

    def place(self, row: int) -> str:
        """Say where a row of this batch stands in its file, such as "iris.csv, line 7"."""
        return f"{self.origin}, {self.locate(row)}"


@dataclass
class SparseBatch:
    """Consecutive rows of an svmlight file, in CSR form.

    Indices are as written, never shifted, so zero- and one-based files share their columns. A row without a
    label has NaN. `n_features` is the batch's largest index plus one.
    """

    labels: NDArray[np.float64]
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: NDArray[np.float32]
    n_features: int
    origin: str = "the rows"
    locate: Callable[[int], str] = _row_number

    def __len__(self) -> int:
        return len(self.labels)

    def place(self, row: int) -> str:
        """Say where a row of this batch stands in its file, such as "a9a, line 7"."""
        return f"{self.origin}, {self.locate(row)}"
