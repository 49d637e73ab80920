"""How much memory a job may use, and what becomes of the memory that it frees."""

import ctypes
import math
import platform
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np

ALWAYS_HELD = 32 << 20
_REUSED_BYTES = 24 << 20
_RESERVE = 512 << 20  # For the vocabulary and the weights.
_GROWTH = 8  # Encoding may make rows five times larger, and an update adds rows to them.

# The folder under the mount point, the limit's file, and the line of memory.stat that leaves the disk cache out.
_CGROUP_V1, _CGROUP_V2 = ("memory", "memory.limit_in_bytes", "total_rss"), ("", "memory.max", "anon")


def reuse_freed() -> None:
    """Spare each batch and block the page faults of fresh memory, which would cost a quarter of the time.

    glibc keeps freed memory for reuse up to twice the size of the largest buffer that it has seen freed.
    """
    np.empty(_REUSED_BYTES, np.uint8)


def release_freed() -> None:
    """Hand back to the system what glibc has kept."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def affordable_bytes() -> int:
    """A power of two, so that small changes in free memory seldom change how a job runs."""
    return 1 << (max((available_bytes() - _RESERVE) // _GROWTH, ALWAYS_HELD).bit_length() - 1)


def available_bytes() -> int:
    """What this process can still have, given the machine, its container and `ulimit`."""
    import psutil  # type: ignore[import-untyped]

    rooms = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, size in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            limit = process.rlimit(kind)[0]
            rooms.append(math.inf if limit == psutil.RLIM_INFINITY else limit - size)
        rooms += cgroup_rooms(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))
    return int(min(rooms))


def cgroup_rooms(memberships: Path, mount: Path) -> Iterator[int]:
    """The bytes left under the limit of the process's control group, and of each group above it."""
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        hierarchy, limit_name, used_name = _CGROUP_V1 if controllers else _CGROUP_V2
        own = PurePosixPath(path.lstrip("/"))
        # A container may see its own group at the mount point, under whatever path it is listed.
        for folder in (mount / hierarchy / group for group in (own, *own.parents)):
            try:
                limit = int((folder / limit_name).read_text())
                stats = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            except (OSError, ValueError):  # No such group here, or its limit is "max".
                continue
            yield limit - int(stats.get(used_name, 0))
