"""Read svmlight (LIBSVM) files."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from rosenblatt.compiled.parsing import svmlight as parser
from rosenblatt.files.ahead import run_ahead
from rosenblatt.files.batches import InputError, SparseBatch
from rosenblatt.files.content import Content
from rosenblatt.files.limits import MAX_FEATURE_INDEX
from rosenblatt.files.reader import Reader
from rosenblatt.files.text import Block, Text
from rosenblatt.files.wording import counted, excerpt

_FAULTS = {
    parser.BAD_LABEL: "the label {} is not one finite number.",
    parser.BAD_PAIR: "{} is not a pair such as 3:0.5, with a whole number from 0 up before the colon.",
    parser.BAD_VALUE: "the value in {} is not a finite number.",
    parser.INDEX_TOO_LARGE: f"the feature index in {{}} is above the limit of {MAX_FEATURE_INDEX:,}.",
    parser.VALUE_TOO_LARGE: "the value in {} is too large (the limit is 3.4e38). Scale the feature down.",
}


class SvmlightReader(Reader):
    kind = "svmlight"

    def __init__(self, content: Content, text: Text) -> None:
        super().__init__(content)
        self._text = text

    def describe(self) -> str:
        return "svmlight"

    def batches(self) -> Iterator[SparseBatch]:
        empty_lines = 0
        for batch, skipped in run_ahead(partial(self._parse, block) for block in self._text.blocks()):
            empty_lines += skipped
            if len(batch):
                yield batch
        if empty_lines:
            self.notes.append(f"{self.name}: skipped {counted(empty_lines, 'empty line')}.")

    def _parse(self, block: Block) -> tuple[SparseBatch, int]:
        text = np.frombuffer(block.data, np.uint8)
        colons = np.count_nonzero(text == ord(":"))
        labels, lines = np.empty(block.n_lines), np.empty(block.n_lines, np.int32)
        indptr = np.empty(block.n_lines + 1, np.int64)
        indices, values = np.empty(colons, np.int32), np.empty(colons, np.float32)
        outcome, *counts = parser.parse_rows(text, MAX_FEATURE_INDEX, labels, lines, indptr, indices, values)
        first_line = block.first_line
        if outcome != parser.PARSED:
            line, position = counts
            word = re.split(rb"[ \t\r\n]", block.data[position : position + 200])[0].decode(errors="replace")
            raise InputError(f"{self.name}, line {first_line + line}: {_FAULTS[outcome].format(excerpt(word))}")
        rows, empty_lines = counts
        pairs = indptr[rows]
        batch = SparseBatch(
            labels[:rows],
            indptr[: rows + 1],
            indices[:pairs],
            values[:pairs],
            n_features=int(indices[:pairs].max(initial=-1)) + 1,
            origin=self.name,
            locate=lambda row: f"line {first_line + int(lines[row])}",
        )
        return batch, empty_lines
