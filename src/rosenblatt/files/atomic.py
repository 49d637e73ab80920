"""Writing a file so that a reader finds the old content or the new, and never a part."""

import errno
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` if the block ends well, and else vanishes.

    A link is followed, and an existing file's permissions are kept. Devices, pipes and open descriptors such
    as /dev/stdout cannot be replaced, so they are written directly.
    """
    path = Path(path)
    try:
        old_mode = path.stat().st_mode
    except FileNotFoundError:
        old_mode = None
    if old_mode is not None and (not stat.S_ISREG(old_mode) or _is_descriptor(path)):
        with path.open("ab") as file:  # "wb" would empty a file that the shell opened with >>.
            yield file
        return
    if old_mode is not None and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))

    target = path.resolve()
    scratch = target.with_name(f"{_scratch_prefix(target)}{os.urandom(8).hex()}.part")
    permissions = 0o666 if old_mode is None else stat.S_IMODE(old_mode)
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, permissions)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if old_mode is not None:
            scratch.chmod(permissions)  # The umask may have taken some away.
        scratch.replace(target)
    except BaseException as error:
        if os.path.lexists(scratch):
            scratch.unlink()
        if isinstance(error, OSError) and error.filename == str(scratch):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


def remove_leftovers(path: Path) -> None:
    """Delete what a process that was killed while replacing `path` had written."""
    target = path.resolve()
    for scratch in target.parent.glob(f"{_scratch_prefix(target)}*.part"):
        with suppress(OSError):  # It may be another user's.
            scratch.unlink()


def _scratch_prefix(target: Path) -> str:
    """The target's own name might leave no room for more."""
    return f".rosenblatt-{zlib.crc32(os.fsencode(target.name)):08x}-"


def _is_descriptor(path: Path) -> bool:
    """Whether the path leads through /dev/fd, as /dev/stdout does, even to a regular file."""
    if path.parent.resolve() == Path("/dev/fd").resolve():
        return True
    return path.is_symlink() and _is_descriptor(path.parent / path.readlink())
