"""The disk cache of compiled kernels.

Numba's own cache runs stale code after an edit to a helper in another file, raises on a truncated file,
and lets two cold processes write different signatures to one name. Here each signature has a file of its
own, stamped with the sources it was built from and with a checksum.
"""

import contextlib
import functools
import hashlib
import inspect
import pickle
import sys
import uuid
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_CHECKSUM_BYTES = hashlib.sha256().digest_size


@functools.cache
def _source_stamp(folder: Path) -> bytes:
    """A digest of all that a kernel in `folder` may call: that folder and the modules beside this one."""
    sources = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    versions = f"{numba.__version__} {sys.version}"  # The latter tells free-threaded builds apart.
    return hashlib.sha256(b"".join([versions.encode(), *map(Path.read_bytes, sources)])).digest()


class _SignatureFiles:
    """Stands in for Numba's index file and numbered data files."""

    def __init__(self, stem: Path, stamp: bytes) -> None:
        self._stem = stem
        self._stamp = stamp

    def _path(self, key: Any) -> Path:
        signature, processor, _ = key
        name = repr((signature, processor, numba.config.BOUNDSCHECK))
        return Path(f"{self._stem}.{hashlib.sha256(name.encode()).hexdigest()[:20]}.nbc")

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._stamp + payload).digest()

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return pickle.loads(payload) if checksum == self._checksum(payload) else None

    def save(self, key: Any, data: Any) -> None:
        payload = dumps(data)
        draft = Path(f"{self._stem}.{uuid.uuid4().hex}.tmp")
        try:
            draft.write_bytes(self._checksum(payload) + payload)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)


class _KernelCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        source = Path(inspect.getfile(function))
        stem = Path(self.cache_path, f"{source.stem}.{function.__name__}.{sys.implementation.cache_tag}")
        self._cache_file = _SignatureFiles(stem, _source_stamp(source.parent))

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # The base class first imports all of Numba's compiler, which takes 0.3 s and a cached kernel never uses.
        return self._load_overload(signature, target_context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk only costs the next process a compile.
            self._save_overload(signature, compiled)


def attach_cache(dispatcher: Any) -> None:
    """Cache a kernel on disk. Where no folder is writable, each process compiles it anew."""
    # Numba would first search every installed package for extensions, which only a compile needs, and does itself.
    dispatcher._compilation_chain_init_hook = lambda: None
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _KernelCache(dispatcher.py_func)
