"""A private file on disk that vanishes with the process, however that ends."""

import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

_ON_DISK = "/var/tmp"  # /tmp is often kept in memory.


class ScratchFile:
    """One thread appends, and afterwards any number read."""

    def __init__(self) -> None:
        self.folder = os.environ.get("TMPDIR") or (_ON_DISK if os.access(_ON_DISK, os.W_OK) else tempfile.gettempdir())
        self._lock = threading.Lock()
        with self._explained():
            self._file = tempfile.TemporaryFile(buffering=0, dir=self.folder)  # noqa: SIM115

    def append(self, array: np.ndarray) -> None:
        left = array.data.cast("B")
        with self._explained():
            while left:
                left = left[self._file.write(left) :]

    def read(self, spans: Iterable[tuple[int, int]], target: np.ndarray) -> None:
        """Fill `target` with the bytes of these (start, length) spans."""
        left = target.data.cast("B")
        with self._lock, self._explained():
            for start, length in spans:
                self._file.seek(start)
                if self._file.readinto(left[:length]) != length:
                    raise OSError(None, "The scratch file was cut short")
                left = left[length:]

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OSError(
                error.errno,
                f"{error.strerror}: could not keep the rows in a scratch file in {self.folder}. "
                "Set TMPDIR to a folder with room for about the size of the unpacked input",
            ) from error
