"""What a caller may say about a file, in place of the readers' guesses."""

from dataclasses import dataclass
from typing import Literal, get_args

from rosenblatt.files.batches import InputError

Format = Literal["csv", "svmlight", "xlsx", "parquet"]


@dataclass(frozen=True)
class ReadOptions:
    """Overrides of the guesses. `None` leaves a guess to the reader."""

    format: Format | None = None
    delimiter: str | None = None
    """One character. A space stands for any run of spaces and tabs."""
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    """Lines (in a workbook, rows) above the header, or above the data if there is no header."""
    quoting: bool | None = None
    """Whether double quotes enclose cells (`True`) or are plain characters (`False`)."""
    sheet: str | None = None
    """A sheet's name, or its position counted from 1."""
    known_columns: tuple[str, ...] = ()
    """The columns of the table that a model was trained on. They show whether a first line is a header."""
    target: str | None = None
    """A column that the user named. A first line that holds the name is a header."""

    def __post_init__(self) -> None:
        if self.format not in (None, *get_args(Format)):
            raise InputError(f"The format must be one of {', '.join(get_args(Format))}, not {self.format!r}.")
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError(f"The delimiter must be one ASCII character, and no quote or line break: {mark!r}.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise InputError(f"The number of rows to skip cannot be negative: {self.skip_rows}.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise InputError(f"{self.encoding!r} is not the name of a text encoding.") from None
