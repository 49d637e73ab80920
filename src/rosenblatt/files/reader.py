"""What the readers of all formats have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Literal

from rosenblatt.files.batches import Batch, SparseBatch
from rosenblatt.files.content import Content

Kind = Literal["table", "svmlight"]


class Reader(ABC):
    """One pass over one file. Making a reader makes the guesses; `batches` reads the rows."""

    kind: Kind = "table"

    def __init__(self, content: Content) -> None:
        self.content = content
        self.name = content.name
        self.column_names: list[str] = []
        self.has_header = False
        self.notes: list[str] = []
        self.number_columns: frozenset[int] = frozenset()

    @abstractmethod
    def batches(self) -> Iterator[Batch] | Iterator[SparseBatch]: ...

    @abstractmethod
    def describe(self) -> str:
        """The format and the guesses, in words."""

    @property
    def stored_bytes_read(self) -> int:
        return self.content.stored_bytes_read
