"""Text as blocks of whole lines in UTF-8. A line ends with LF, CRLF or CR."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rosenblatt.files.batches import InputError
from rosenblatt.files.content import Content
from rosenblatt.files.limits import MAX_LINE_BYTES
from rosenblatt.files.options import ReadOptions

HEAD_BYTES = 1 << 20
BLOCK_BYTES = 2 << 20
_HEAD_LINES = 20
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "gb18030": "GBK", "cp1252": "Windows-1252"}
_UNMARKED = {"utf_16_le": "UTF-16", "utf_16_be": "UTF-16"}
_ENCODING_SAMPLE_BYTES = 1 << 14
_NAME_THE_ENCODING = "Name the file's encoding with --encoding."


class Block(NamedTuple):
    """Whole lines, each with its line break."""

    data: bytes
    first_line: int
    n_lines: int
    is_last: bool

    def from_line(self, line: int) -> "Block":
        """The part of the block from the given line of the file on."""
        skipped = min(line - self.first_line, self.n_lines)
        if skipped <= 0:
            return self
        start = np.flatnonzero(line_ends(self.data))[skipped - 1] + 1
        return Block(self.data[start:], self.first_line + skipped, self.n_lines - skipped, self.is_last)


def line_ends(data: bytes) -> NDArray[np.bool_]:
    """Which bytes are the last of a line."""
    array = np.frombuffer(data, np.uint8)
    ends = array == ord("\n")
    if b"\r" in data:
        lone_returns = array == ord("\r")
        np.greater(lone_returns[:-1], ends[1:], out=lone_returns[:-1])
        ends |= lone_returns
    return ends


def count_line_breaks(data: bytes) -> int:
    return int(np.count_nonzero(line_ends(data)))


def _whole_characters(data: bytes) -> bytes:
    """In all the encodings tried, a byte below "0" at an odd position is the last of its character."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8)[1::2] < ord("0"))
    return data[: 2 * ends[-1] + 2] if len(ends) else data


def _is_binary(data: bytes) -> bool:
    start = data[:4096]
    return len(re.findall(rb"[\0-\x08\x0e-\x1a]", start)) > max(len(start) // 20, 2)


def _detect_encoding(sample: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # Tables look like noise beside prose, so no threshold rules an encoding out: they are only ranked.
    allowed = [*_ENCODINGS, *(_UNMARKED if b"\0" in sample else ())]  # A line break in UTF-16 has a zero byte.
    matches = from_bytes(sample, cp_isolation=allowed, threshold=np.inf, preemptive_behaviour=False)
    ranked = [match.encoding for match in matches]
    return "utf_8" if "utf_8" in ranked and not _is_binary(sample) else next(iter(ranked), None)


class Text:
    """One pass over a text file. `head` is its first block, from which the guesses are made."""

    def __init__(self, content: Content, options: ReadOptions) -> None:
        self._content = content
        self._encoding = options.encoding
        self._decoder: codecs.IncrementalDecoder | None = None
        self._unfinished_line = b""
        self._next_line = 1
        self._at_start = True
        self.notes: list[str] = []
        self.block_bytes = BLOCK_BYTES
        self.head = self._read_head(first_line=1 + (options.skip_rows or 0))
        if _is_binary(self.head.data):
            raise InputError(f"{content.name}, line {self.head.first_line}: this is not text, a workbook or Parquet.")

    @property
    def encoding(self) -> str:
        """The encoding so far: ASCII reads alike in most, so the first other byte decides."""
        return (_ENCODINGS | _UNMARKED).get(self._encoding or "utf_8", str(self._encoding))

    def blocks(self) -> Iterator[Block]:
        """The head, then blocks of about `block_bytes`."""
        block = self.head
        yield block
        while not block.is_last:
            block = self._read_block(self.block_bytes)
            yield block

    def _read_head(self, first_line: int) -> Block:
        head = self._read_block(HEAD_BYTES).from_line(first_line)
        while not head.is_last and head.n_lines < _HEAD_LINES and len(head.data) < 8 * HEAD_BYTES:
            more = self._read_block(HEAD_BYTES)
            joined = Block(head.data + more.data, head.first_line, head.n_lines + more.n_lines, more.is_last)
            head = joined.from_line(first_line)
        return head

    def _read_block(self, size: int) -> Block:
        while True:
            data = self._read_utf8(size)
            is_last = self._content.at_end
            # A CR at the very end may be the first half of a CRLF.
            end = data.rfind(b"\n") + 1
            end = len(data) if is_last else max(end, data.rfind(b"\r", end, -1) + 1)
            if len(self._unfinished_line) + len(data) > MAX_LINE_BYTES:
                self._check_line_length(self._unfinished_line + data)
            if end or is_last:
                break
            self._unfinished_line += data
            size *= 2  # A long line is then copied only a few times.
        lines = b"".join([self._unfinished_line, memoryview(data)[:end]])
        self._unfinished_line = data[end:]
        if lines and not lines.endswith((b"\n", b"\r")):
            lines += b"\n"
        block = Block(lines, self._next_line, count_line_breaks(lines), is_last)
        self._next_line += block.n_lines
        return block

    def _check_line_length(self, data: bytes) -> None:
        if data.find(b"\n", 0, MAX_LINE_BYTES + 1) < 0 and data.find(b"\r", 0, MAX_LINE_BYTES + 1) < 0:
            raise self._error(b"", f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MB.")

    def _read_utf8(self, size: int) -> bytes:
        data = self._content.read(min(size, MAX_LINE_BYTES // 2))
        if self._content.damage:
            raise self._error(data, self._content.damage)
        at_start, self._at_start = self._at_start, False
        if self._encoding is None and data.isascii() and not (at_start and _is_binary(data)):
            return data
        if self._decoder is None:
            data += self._content.read(_ENCODING_SAMPLE_BYTES)  # The first such byte may be the last one read.
            self._decoder = self._make_decoder(data)
        try:
            text = self._decoder.decode(data, final=self._content.at_end and not self._content.damage)
            data = text.replace("\ufeff", "").encode()  # Files that were joined have a byte-order mark each.
        except UnicodeError as error:
            read = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            before = read.decode(str(self._encoding), "replace").encode(errors="replace")
            raise self._error(before, f"the text is not {self.encoding}. {_NAME_THE_ENCODING}") from None
        if self._content.damage:
            raise self._error(data, self._content.damage)
        return data

    def _make_decoder(self, data: bytes) -> codecs.IncrementalDecoder:
        if self._encoding is not None:
            return codecs.getincrementaldecoder(self._encoding)()
        sample = data if self._content.at_end else _whole_characters(data)
        self._encoding = _detect_encoding(sample)
        if self._encoding is None:
            ascii_start = re.split(rb"[\x80-\xff]", data, maxsplit=1)[0]
            known = ", ".join(_ENCODINGS.values())
            raise self._error(ascii_start, f"this is not text in any of {known}. {_NAME_THE_ENCODING}")
        # Either of these can pass for the other in a few short words, so show the user one.
        word = re.search(r"\w{0,9}[^\0-\x7f]\w{0,9}", sample.decode(self._encoding, "replace"))
        if word and self._encoding in ("gb18030", "cp1252"):
            self.notes.append(
                f"{self._content.name}: read as {self.encoding}. If {word[0]!r} looks wrong, say --encoding."
            )
        return codecs.getincrementaldecoder(self._encoding)()

    def _error(self, before: bytes, cause: str) -> InputError:
        line = self._next_line + count_line_breaks(self._unfinished_line + before)
        return InputError(f"{self._content.name}, line {line}: {cause}")
