"""Cut delimited text between rows, and check its quotes.

CSV parsers forgive a quote that is never closed, and swallow the rows after it. So each block is first brought
into strict form, where quotes only enclose whole cells or stand doubled within them. A position is then inside a
cell exactly if an odd number of quotes come before it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile

import numpy as np
from numpy.typing import NDArray

from rosenblatt.files.batches import InputError
from rosenblatt.files.delimiters import ONE_COLUMN
from rosenblatt.files.limits import MAX_LINE_BYTES
from rosenblatt.files.text import Block, count_line_breaks, line_ends

_ADVICE = 'Close it, write a quote within a cell as "", or say --no-quoting if quotes are plain characters here.'
_LINE = re.compile(rb"[^\r\n]+")
_NOTHING = Block(b"", 0, 0, False)


class _UnclosedQuote(Exception):
    def __init__(self, before: bytes) -> None:
        self.lines_before = count_line_breaks(before)


def _quote_positions(data: bytes) -> NDArray[np.intp]:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord('"'))


class RowCutter:
    """Turns blocks of whole lines into blocks of whole rows.

    Most tab-separated files and lists of texts use quotes as plain characters, while those from spreadsheets and
    pandas enclose cells in them. Unless told which, they count as quoted until a block shows otherwise.
    """

    def __init__(self, name: str, delimiter: str, quoting: bool | None, notes: list[str]) -> None:
        self.quoting = quoting is not False
        self._name = name
        self._notes = notes
        self._may_be_plain = quoting is None and delimiter in ("\t", ONE_COLUMN)
        self._delimiter = delimiter.encode()
        self._padding = b" \t".replace(self._delimiter, b"")
        parts = {b"ends": re.escape(self._delimiter) + rb"\r\n", b"pad": self._padding}
        # A pattern that begins with its quote is found many times faster.
        self._backward_opening = re.compile(rb'"[%(pad)b]*+(?:[%(ends)b]|\Z)' % parts)
        self._cell = re.compile(
            rb"""[%(pad)b]*+ (?P<quoted> "[^"]*+ (?:""[^"]*+)*+ (?:"|\Z) ) [%(pad)b]*+ (?=[%(ends)b]|\Z)
               | (?P<plain> [%(pad)b]*+ (?: "[^"%(ends)b]*+" | [^"] ) [^%(ends)b]*+ )"""
            % parts,
            re.VERBOSE,
        )

    def cut(self, blocks: Iterator[Block]) -> Iterator[tuple[Block, bool]]:
        """Yield blocks of whole rows, each with whether quotes enclose cells in it."""
        rest = _NOTHING
        for block in blocks:
            if rest.data:
                block = Block(rest.data + block.data, rest.first_line, rest.n_lines + block.n_lines, block.is_last)
            has_quotes = self.quoting and b'"' in block.data
            all_stray = has_quotes and not self._may_be_plain and not self._opens_a_cell(block.data)
            rows = self._whole_rows(block) if has_quotes and not all_stray else block
            rest = block.from_line(block.first_line + rows.n_lines) if rows.n_lines < block.n_lines else _NOTHING
            if len(rest.data) > MAX_LINE_BYTES:
                raise InputError(
                    f"{self._name}, line {rest.first_line}: a quote in this row is not closed within the limit of "
                    f"{MAX_LINE_BYTES >> 20} MB. {_ADVICE}"
                )
            if rows.data:
                yield rows, self.quoting and not all_stray

    def _opens_a_cell(self, data: bytes) -> bool:
        """Whether any quote does. Others, as in 5" disk, are plain characters."""
        before = np.frombuffer(data, np.uint8).take(_quote_positions(data) - 1).tobytes()
        if any(mark in before for mark in self._delimiter + b"\r\n"):
            return True
        return any(pad in before for pad in self._padding) and bool(self._backward_opening.search(data[::-1]))

    def _whole_rows(self, block: Block) -> Block:
        """The block's complete rows, in strict form unless their quotes turn out to be plain."""
        data, mostly_stray = block.data, False
        quotes = _quote_positions(data)
        try:
            if not self._is_strict(data, quotes):
                data, mostly_stray = self._make_strict(data)
                quotes = _quote_positions(data)
            if len(quotes) % 2 and block.is_last:
                openers = quotes[::2][np.append(True, quotes[2::2] - quotes[1::2] > 1)]
                raise _UnclosedQuote(data[: openers[-1]])
        except _UnclosedQuote as fault:
            if self._may_be_plain and self._share_of_even_lines(block.data) >= 0.9:
                self.quoting = False
                return block
            line = block.first_line + fault.lines_before
            raise InputError(
                f"{self._name}, line {line}: a quote opens a cell and is not closed at the cell's end. {_ADVICE}"
            ) from None

        breaks = np.flatnonzero(line_ends(data))
        within_cell = np.searchsorted(quotes, breaks) % 2 == 1
        row_ends = breaks[~within_cell]
        end = int(row_ends[-1]) + 1 if len(row_ends) else 0
        rows = block._replace(data=data[:end], n_lines=block.n_lines - count_line_breaks(data[end:]))
        inner_breaks = breaks[within_cell & (breaks < end)]
        hides_rows = len(inner_breaks) > 0 and self._looks_like_rows(rows.data, int(inner_breaks[0]))
        if self._may_be_plain and (hides_rows or mostly_stray) and self._share_of_even_lines(block.data) >= 0.9:
            self.quoting = False
            return block
        if hides_rows:
            line = block.first_line + count_line_breaks(data[: inner_breaks[0] + 1]) - 1
            self._notes.append(
                f"{self._name}, line {line}: a quoted cell runs on over lines that look like rows of their own. "
                "If they are, say --no-quoting."
            )
        return rows

    def _is_strict(self, data: bytes, quotes: NDArray[np.intp]) -> bool:
        array = np.frombuffer(data, np.uint8)
        # Before a quote at position 0 this looks at the last byte, a line break, which is as it should be.
        outer_neighbours = array.take(quotes[::2] - 1).tobytes() + array[1:].take(quotes[1::2]).tobytes()
        return not outer_neighbours.translate(None, delete=self._delimiter + b'"\r\n')

    def _make_strict(self, data: bytes) -> tuple[bytes, bool]:
        """Drop spaces around quoted cells, and quote the cells that hold a stray quote, such as 5" disk.

        Also tell whether those are the majority.
        """
        # If spaces are all that is amiss, as in `a, "b"`, there is no need to visit the cells one by one.
        parts = data.split(b'"')
        doubled_quotes = parts[2::2].count(b"")
        parts[0] = parts[0].rstrip(self._padding)
        parts[2::2] = [between.strip(self._padding) for between in parts[2::2]]
        trimmed = b'"'.join(parts)
        if parts[2::2].count(b"") == doubled_quotes and self._is_strict(trimmed, _quote_positions(trimmed)):
            return trimmed, False

        pieces = []
        done = stray_lead = 0
        while (quote := data.find(b'"', done)) >= 0:
            start = max(data.rfind(mark, done, quote) for mark in (self._delimiter, b"\n", b"\r")) + 1
            if (cell := self._cell.match(data, start)) is None:
                raise _UnclosedQuote(data[:quote])
            pieces += [data[done:start], cell["quoted"] or b'"' + cell["plain"].replace(b'"', b'""') + b'"']
            stray_lead += -1 if cell["quoted"] else 1
            done = cell.end()
        return b"".join([*pieces, data[done:]]), stray_lead >= 0

    def _looks_like_rows(self, data: bytes, inner_break: int) -> bool:
        """Whether all lines, from the one that ends at `inner_break`, have equally many delimiters."""
        start = max(data.rfind(b"\n", 0, inner_break), data.rfind(b"\r", 0, max(inner_break - 1, 0))) + 1
        counts = (line[0].count(self._delimiter) for line in _LINE.finditer(data, start))
        first = next(counts)
        return first > 0 and all(count == first for count in counts)

    def _share_of_even_lines(self, data: bytes) -> float:
        """The share of lines, below any titles, that have the most common number of delimiters."""
        counts = [line.count(self._delimiter) for line in data.splitlines() if line.strip()]
        ((usual, lines),) = Counter(filter(None, counts)).most_common(1) or [(0, len(counts))]
        return lines / len(list(dropwhile(lambda count: count < usual, counts)))
