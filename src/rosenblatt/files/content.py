"""The bytes of a file or of standard input, unpacked if they are compressed."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from rosenblatt.files.batches import InputError

STANDARD_INPUT = "-"
_SIGNATURE_BYTES = 10
_PIECE_BYTES = 1 << 16


class _Stored(io.RawIOBase):
    """Counts the bytes taken from a file, and shows its first ones without a seek, which a pipe lacks."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._unread = self.signature = file.read(_SIGNATURE_BYTES)
        self.bytes_read = len(self.signature)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._unread:
            count = min(len(buffer), len(self._unread))
            buffer[:count], self._unread = self._unread[:count], self._unread[count:]
            return count
        count = self._file.readinto(buffer)
        self.bytes_read += count
        return count


class _Members(io.RawIOBase):
    """Unpacks joined bzip2 or xz archives. `BZ2File` and `LZMAFile` stop in silence at a damaged later one."""

    def __init__(self, packed: "io.BufferedReader[Any]", start_member: Callable[[], Any]) -> None:
        self._packed = packed
        self._start_member = start_member
        self._member = start_member()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self._member.eof:
                packed = self._member.unused_data.lstrip(b"\0")  # Archives may be padded with zeros.
                while not packed and self._packed.peek(1):
                    packed = self._packed.read(_PIECE_BYTES).lstrip(b"\0")
                if not packed:
                    return 0
                self._member = self._start_member()
            elif self._member.needs_input and not (packed := self._packed.read(_PIECE_BYTES)):
                raise EOFError
            if unpacked := self._member.decompress(packed, len(buffer)):
                buffer[: len(unpacked)] = unpacked
                return len(unpacked)


def _unpack(stored: _Stored) -> "tuple[str | None, io.BufferedReader[Any] | gzip.GzipFile]":
    packed = io.BufferedReader(stored)
    if stored.signature.startswith(b"\x1f\x8b"):
        return "gzip", gzip.GzipFile(fileobj=packed)
    if re.match(rb"BZh[1-9](1AY|\x17rE|$)", stored.signature):
        return "bzip2", io.BufferedReader(_Members(packed, bz2.BZ2Decompressor))
    if stored.signature.startswith(b"\xfd7zXZ"):
        return "xz", io.BufferedReader(_Members(packed, lzma.LZMADecompressor))
    return None, packed


def stored_size(path: str) -> int | None:
    """The size of a file, or `None` for a pipe, which can be read only once."""
    if path == STANDARD_INPUT:
        return None
    try:
        size = Path(path).stat().st_size
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if Path(path).is_dir():
        raise InputError(f"{path}: this is a folder. Name the files in it.")
    return size if Path(path).is_file() else None


class Content:
    """One pass over one file.

    A fault does not raise here: reading ends and `damage` says why, so the caller can add the line it reached.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.name = "standard input" if path == STANDARD_INPUT else path
        self.stored_bytes = stored_size(path)
        self.damage: str | None = None
        self.at_end = False
        try:
            self._file = sys.stdin.buffer if path == STANDARD_INPUT else Path(path).open("rb")  # noqa: SIM115
            if path != STANDARD_INPUT:
                weakref.finalize(self, self._file.close)
            self._stored = _Stored(self._file)
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}.") from None
        self.compression, self._stream = _unpack(self._stored)
        self.signature = self._read(_SIGNATURE_BYTES)
        self._unread = self.signature

    @property
    def stored_bytes_read(self) -> int:
        return self._stored.bytes_read

    @property
    def known_stored_bytes(self) -> int:
        """The size as stored, or as much of it as a pipe has delivered."""
        return self.stored_bytes or self.stored_bytes_read

    def read(self, size: int) -> bytes:
        """Return about `size` bytes; fewer only at the end, however a pipe delivers them."""
        start, self._unread = self._unread, b""
        return start + self._read(size)

    def _read(self, size: int) -> bytes:
        # An archive is read in pieces, to keep what came before a fault.
        read_piece = self._stream.read1 if self.compression else self._stream.read
        pieces = []
        try:
            while size > 0 and not self.at_end:
                pieces.append(read_piece(size))
                size -= len(pieces[-1])
                self.at_end = not self._stream.peek(1)
        except EOFError:
            self.damage = f"the {self.compression} archive is cut short. Copy or download it again."
        except (OSError, zlib.error, lzma.LZMAError) as error:
            what = f"the {self.compression} archive is damaged" if self.compression else "reading failed"
            self.damage = f"{what} ({error})."
        self.at_end |= self.damage is not None
        return b"".join(pieces)

    def seekable_file(self) -> IO[bytes]:
        """All of the content, for a format whose index is at its end. A pipe or archive is copied to disk."""
        if self.stored_bytes is not None and not self.compression:
            self._file.seek(0)
            return self._file
        try:
            copy = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, copy.close)
            while piece := self.read(1 << 20):
                copy.write(piece)
            copy.seek(0)
        except OSError as error:
            raise InputError(f"{self.name}: a temporary copy could not be written: {error.strerror}.") from None
        if self.damage:
            raise InputError(f"{self.name}: {self.damage}")
        return copy
