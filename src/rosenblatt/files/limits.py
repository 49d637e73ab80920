"""The limits on input. Each is far above real data, and keeps a damaged file from exhausting memory."""

from rosenblatt.files.batches import InputError

MAX_LINE_BYTES = 64 << 20
MAX_COLUMNS = 100_000
MAX_FEATURE_INDEX = 100_000_000
MAX_SHEET_CELLS = 100_000_000
MAX_WORKBOOK_BYTES = 2 << 30


def check_columns(count: int, place: str) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"{place}: {count:,} columns are more than the limit of {MAX_COLUMNS:,}. "
            "Data this wide can be given as svmlight."
        )
