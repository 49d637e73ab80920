"""Read Parquet files."""

import contextlib
import re
from collections.abc import Callable, Iterator

import pyarrow as pa
import pyarrow.parquet

from rosenblatt.files.batches import Batch, InputError
from rosenblatt.files.content import Content
from rosenblatt.files.limits import check_columns
from rosenblatt.files.names import column_names
from rosenblatt.files.reader import Reader

_BATCH_BYTES = 8 << 20
_MIN_BATCH_ROWS, _MAX_BATCH_ROWS = 64, 65_536
_UNNAMED_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def _rows_from(first: int) -> Callable[[int], str]:
    return lambda row: f"row {first + row + 1}"


class ParquetReader(Reader):
    def __init__(self, content: Content) -> None:
        super().__init__(content)
        file = content.seekable_file()
        with self._refusing_damage(self.name):
            # With a buffer and no reading ahead, a huge row group is not held in memory at once.
            self._file = pyarrow.parquet.ParquetFile(
                file,
                buffer_size=1 << 16,
                pre_buffer=False,
                page_checksum_verification=True,
                coerce_int96_timestamp_unit="us",  # In nanoseconds, Spark's 9999-12-31 would wrap round to 1816.
            )
            stored_names = self._file.schema_arrow.names
            index_names = (self._file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            metadata = self._file.metadata
            groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        check_columns(len(stored_names), self.name)
        self._columns = [i for i, name in enumerate(stored_names) if not _UNNAMED_PANDAS_INDEX.fullmatch(name)]
        # pandas stores its index last, where it would be taken for the target.
        self._columns.sort(key=lambda i: stored_names[i] not in index_names)
        if not self._columns:
            raise InputError(f"{self.name}: there are no columns.")
        self.column_names = column_names([stored_names[index] for index in self._columns])
        self.has_header = True
        self._n_rows = metadata.num_rows
        self._rows_read = 0
        # The recorded sizes are of encoded pages, which can be far smaller than the values.
        self._data_bytes = max(sum(g.total_byte_size for g in groups), 8 * self._n_rows * len(stored_names), 1)

    def describe(self) -> str:
        return "Parquet"

    @property
    def stored_bytes_read(self) -> int:
        return self.content.known_stored_bytes * self._rows_read // max(self._n_rows, 1)

    def batches(self) -> Iterator[Batch]:
        size = min(max(_BATCH_BYTES * self._n_rows // self._data_bytes, _MIN_BATCH_ROWS), _MAX_BATCH_ROWS)
        with self._refusing_damage(self.name):
            stored = self._file.iter_batches(size)
        while True:
            with self._refusing_damage(f"{self.name}, from row {self._rows_read + 1}"):
                if (columns := next(stored, None)) is None:
                    break
                columns.validate(full=True)  # The reader checks neither UTF-8 nor dictionary indices.
            first, self._rows_read = self._rows_read, self._rows_read + len(columns)
            if len(columns):
                columns = columns.select(self._columns).rename_columns(self.column_names)
                yield Batch(columns, self.name, locate=_rows_from(first))
        if self._rows_read != self._n_rows:
            raise InputError(
                f"{self.name}: the Parquet file is damaged: it lists {self._n_rows:,} rows and holds "
                f"{self._rows_read:,}."
            )

    @staticmethod
    @contextlib.contextmanager
    def _refusing_damage(place: str) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{place}: the Parquet file is damaged or cut short ({cause})") from None
