"""One or several files as one stream of batches."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from rosenblatt.files.atomic import StrPath
from rosenblatt.files.batches import Batch, InputError
from rosenblatt.files.content import STANDARD_INPUT, stored_size
from rosenblatt.files.formats import open_reader
from rosenblatt.files.names import name_key
from rosenblatt.files.options import ReadOptions
from rosenblatt.files.reader import Kind, Reader
from rosenblatt.files.wording import counted, listed


class Source:
    """The rows of one or several files, in order; "-" is standard input.

    Iterating gives a `Batch` at a time if `kind` is "table", and a `SparseBatch` if it is "svmlight". No batch
    is empty, and all have the first file's column names and order. Each iteration starts from the first row,
    which a pipe allows only once (see `is_repeatable`). The first file is opened, and its guesses made, here.
    """

    def __init__(self, paths: StrPath | Iterable[StrPath], options: ReadOptions | None = None) -> None:
        self.paths = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        self.options = options or ReadOptions()
        if not self.paths:
            raise InputError("No file was given.")
        if self.paths.count(STANDARD_INPUT) > 1:
            raise InputError("Standard input (-) can be given only once.")
        sizes = [size for size in map(stored_size, self.paths) if size is not None]
        self.is_repeatable = len(sizes) == len(self.paths)
        self.total_bytes = sum(sizes) if self.is_repeatable else None
        """The files' size as stored; `None` if one is a pipe."""

        first = open_reader(self.paths[0], self.options)
        self.name = first.name
        self.kind: Kind = first.kind
        self.column_names = first.column_names
        self.has_header = first.has_header
        self._unstarted: Reader | None = first
        self._reader = first
        self._bytes_of_earlier_files = 0
        self._descriptions: dict[str, str] = {}
        self._notes: dict[str, None] = {}
        self._number_columns: list[int] = []

    @property
    def bytes_read(self) -> int:
        """How much of `total_bytes` the current iteration has read."""
        return self._bytes_of_earlier_files + self._reader.stored_bytes_read

    @property
    def notes(self) -> list[str]:
        """Messages for the user about lines that were not read as rows. Complete after one iteration."""
        self._remember_reader()
        return list(self._notes)

    def describe(self) -> str:
        """The guesses in words, a line for each file opened so far."""
        self._remember_reader()
        return "\n".join(f"{name}: {words}" for name, words in self._descriptions.items())

    def expect_numbers(self, names: Iterable[str]) -> None:
        """Allow these columns of text to come as float64, which is faster. Replaces any earlier call.

        They still come as strings in batches that were parsed before the call, and in any batch where one of
        them holds something other than finite numbers with a decimal point and empty cells.
        """
        wanted = set(names)
        self._number_columns = [index for index, name in enumerate(self.column_names) if name in wanted]

    def __iter__(self) -> Iterator[Any]:
        first, self._unstarted = self._unstarted, None
        if first is None and not self.is_repeatable:
            raise InputError("Standard input or a pipe can be read only once. Save the data to a file.")
        earlier_bytes = 0
        for index, path in enumerate(self.paths):
            reader = first or (self._open_later(path) if index else open_reader(path, self.options))
            first = None
            self._remember_reader()
            self._reader, self._bytes_of_earlier_files = reader, earlier_bytes
            yield from self._batches(reader)
            earlier_bytes += reader.stored_bytes_read

    def batches_of(self, path: str) -> Iterator[Any]:
        """The rows of another file only, held to the columns of the first."""
        self._unstarted = None
        self._reader = self._open_later(path)
        return self._batches(self._reader)

    def _open_later(self, path: str) -> Reader:
        return open_reader(path, replace(self.options, known_columns=tuple(self.column_names)))

    def _batches(self, reader: Reader) -> Iterator[Any]:
        order = self._column_order(reader)
        rearranged = reader.column_names != self.column_names
        batches = reader.batches()
        while True:
            reader.number_columns = frozenset(order[index] for index in self._number_columns)
            if (batch := next(batches, None)) is None:
                return
            if rearranged and isinstance(batch, Batch):
                batch.columns = batch.columns.select(order).rename_columns(self.column_names)
                batch.has_header = self.has_header
            yield batch

    def _column_order(self, reader: Reader) -> list[int]:
        """Where the first file's columns are in this one."""
        if reader.kind != self.kind:
            kinds = {"table": "a table", "svmlight": "svmlight"}
            raise InputError(f"{reader.name} is {kinds[reader.kind]}, but {self.name} is {kinds[self.kind]}.")
        width = len(self.column_names)
        if reader.has_header and not self.has_header:
            raise InputError(f"{reader.name} has a header, but {self.name} has none. Give it first.")
        if not reader.has_header:
            if len(reader.column_names) != width:
                found = counted(len(reader.column_names), "column")
                raise InputError(f"{reader.name} has {found}, but {self.name} has {width:,}.")
            if self.has_header:
                reader.notes.append(f"{reader.name} has no header: took its columns to be those of {self.name}.")
            return list(range(width))
        positions = {name_key(name): index for index, name in enumerate(reader.column_names)}
        order = [positions.pop(name_key(name), -1) for name in self.column_names]
        missing = [name for name, index in zip(self.column_names, order, strict=True) if index < 0]
        extra = [reader.column_names[index] for index in positions.values()]
        if faults := [f"{verb} {listed(names)}" for verb, names in [("lacks", missing), ("adds", extra)] if names]:
            raise InputError(f"{reader.name} does not have the columns of {self.name}: it {' and '.join(faults)}.")
        return order

    def _remember_reader(self) -> None:
        reader = self._reader
        packing = f", {reader.content.compression}-compressed" if reader.content.compression else ""
        self._descriptions[reader.name] = reader.describe() + packing
        self._notes.update(dict.fromkeys(reader.notes))
