"""The container of every saved model: an npz archive with a JSON entry. docs/model-files.md specifies it."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from rosenblatt.files.atomic import StrPath, replacing
from rosenblatt.files.batches import InputError

FORMAT, VERSION = "rosenblatt model", 1

HEADER = "model.json"
_ZIP_MAGIC = b"PK\x03\x04"
_SEAL_BYTES = 8
_PLAIN_KINDS = "biufSUMm"
_SMALL_HEADER = 1 << 20

# A packed array spends 8 bytes on every block, so no file unpacks to more than _BLOCK times its size.
_BLOCK = 1024
_PACKED_PARTS = ("starts", "places", "values")


class _Foreign(Exception):
    """The file is no model."""


def write_model(path: StrPath, kind: str, facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    """Save facts that JSON can hold and plain arrays to exactly `path`, atomically. Equal input gives equal bytes."""
    members: dict[str, np.ndarray] = {}
    packed = {}
    for name, array in sorted(arrays.items()):
        if array.dtype.kind not in _PLAIN_KINDS:
            raise ValueError(f"The array {name!r} is of type {array.dtype}, which a model file cannot hold.")
        order: Any = "F" if array.ndim == 2 and min(array.shape) > 1 and array.strides[0] < array.strides[1] else "C"
        if parts := _packed(array.T if order == "F" else array):
            packed[name] = {"shape": array.shape, "order": order}
            members |= {f"{name}/{part}": values for part, values in zip(_PACKED_PARTS, parts, strict=True)}
        else:
            members[name] = np.asarray(array, array.dtype.newbyteorder("<"), order=order)
    header = {"format": FORMAT, "version": VERSION, "kind": kind, "facts": facts, "packed": packed}

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = bytes(_SEAL_BYTES)
        archive.writestr(_entry(HEADER), json.dumps(header, allow_nan=False, separators=(",", ":")))
        for name, array in members.items():
            with archive.open(_entry(f"{name}.npy"), "w", force_zip64=array.nbytes > 1 << 30) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)
    with buffer.getbuffer()[:-_SEAL_BYTES] as body, replacing(path) as file:
        file.write(body)
        file.write(_seal(body))


def read_model(path: StrPath) -> tuple[str, dict[str, Any], dict[str, np.ndarray]]:
    """The kind, facts and arrays of a file. One that is foreign, too new or damaged raises an InputError."""
    with _opened(path) as (archive, header):
        names = [name for name in archive.namelist() if name != HEADER]
        arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in names}
        for name, layout in header["packed"].items():
            starts, places, values = (arrays.pop(f"{name}/{part}") for part in _PACKED_PARTS)
            arrays[name] = _unpacked(starts, places, values, layout["shape"], layout["order"])
        return header["kind"], header["facts"], arrays


def read_kind(path: StrPath) -> str:
    """What a file holds, such as "Perceptron", "KernelPerceptron" or "TableClassifier"."""
    with _opened(path) as (_, header):
        return header["kind"]


@contextmanager
def blaming(path: StrPath) -> Iterator[None]:
    """Turn whatever goes wrong in making sense of a file's content into one error that names the file."""
    try:
        yield
    except _Foreign:
        raise InputError(f"{path} is not a rosenblatt model file") from None
    except MemoryError:
        raise InputError(f"{path} holds a model that is too large for this machine's memory") from None
    except InputError:
        raise
    except Exception as error:  # zipfile, json and numpy raise a dozen types between them on bad bytes.
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(f"{path} is a damaged model file: {cause}") from error


@contextmanager
def _opened(path: StrPath) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    with Path(path).open("rb") as file:
        data = file.read(len(_ZIP_MAGIC))
        if data == _ZIP_MAGIC:
            data += file.read()
    with blaming(path):
        if not _ZIP_MAGIC.startswith(data[: len(_ZIP_MAGIC)]):
            raise _Foreign
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile:
            raise ValueError("it is cut short, or its end is corrupt" if data else "it is empty") from None
        header = _header(archive, max(len(data), _SMALL_HEADER))
        # The version comes first, since a later format is free to change everything below.
        if header["version"] > VERSION:
            raise InputError(
                f"{path} has model format version {header['version']}, which is newer than the version {VERSION} "
                "that this release reads. Upgrade rosenblatt"
            )
        if data[-_SEAL_BYTES:] != _seal(memoryview(data)[:-_SEAL_BYTES]):
            raise ValueError("its checksum does not match, so it was cut or changed after it was saved")
        entries = archive.infolist()
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
            raise ValueError("it has compressed entries")
        if sum(max(entry.file_size, entry.compress_size) for entry in entries) > len(data):
            raise ValueError("its entries are larger than the file")
        if not (isinstance(header["kind"], str) and isinstance(header["facts"], dict)):
            raise ValueError("its kind or facts are of the wrong type")
        yield archive, header


def _header(archive: zipfile.ZipFile, most_bytes: int) -> dict[str, Any]:
    if HEADER not in archive.namelist():
        raise _Foreign
    # zipfile bounds the output of these two methods only.
    if archive.getinfo(HEADER).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _Foreign
    with archive.open(HEADER) as member:
        header = json.loads(member.read(most_bytes))
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise _Foreign
    if type(header["version"]) is not int or header["version"] < 1:
        raise ValueError("its version is not a number from 1 up")
    return header


def _entry(name: str) -> zipfile.ZipInfo:
    """An uncompressed entry that shows neither the time nor the system."""
    entry = zipfile.ZipInfo(name)
    entry.create_system, entry.external_attr = 3, 0o644 << 16
    return entry


def _seal(body: memoryview) -> bytes:
    """The archive's comment. Zip's own checksums leave out its directory."""
    return b"%08x" % zlib.crc32(body)


def _array(data: bytes) -> np.ndarray:
    """The array in an npy entry. `np.load` would allocate whatever shape the entry claims."""
    stream = io.BytesIO(data)
    if npy.read_magic(stream) != (1, 0):
        raise ValueError("an array is not in npy format 1.0")
    shape, is_fortran, dtype = npy.read_array_header_1_0(stream)
    if dtype.kind not in _PLAIN_KINDS or not dtype.itemsize:
        raise ValueError(f"an array is of type {dtype}")
    items = np.frombuffer(data, dtype, offset=stream.tell())
    if len(items) != math.prod(shape):
        raise ValueError(f"an array of shape {shape} has {len(items)} items")
    return items.astype(dtype.newbyteorder("=")).reshape(shape, order="F" if is_fortran else "C")


def _packed(array: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """A large array of floats as blocks that list their nonzero items, unless that would save little."""
    if array.dtype.char not in "fd" or array.size < _BLOCK:
        return None
    nonzero = array != 0
    if 2 * np.count_nonzero(nonzero) > array.size:
        return None
    positions = np.flatnonzero(nonzero)
    starts = np.searchsorted(positions, np.arange(0, array.size + _BLOCK, _BLOCK))
    values = array[nonzero].astype(array.dtype.newbyteorder("<"), copy=False)
    return starts.astype("<i8"), (positions & (_BLOCK - 1)).astype("<u2"), values


def _unpacked(starts: np.ndarray, places: np.ndarray, values: np.ndarray, shape: list[int], order: Any) -> np.ndarray:
    if len(shape) > 32 or not all(type(length) is int and 0 < length < 2**63 for length in shape):
        raise ValueError("a packed array has an impossible shape")
    size = math.prod(shape)
    typed = starts.dtype == np.int64 and places.dtype == np.uint16 and values.dtype.char in "fd"
    if not (typed and starts.shape == (-(-size // _BLOCK) + 1,) and places.shape == values.shape == (starts[-1],)):
        raise ValueError(f"a packed array does not fit its shape {shape}")
    if starts[0] or (starts[1:] < starts[:-1]).any() or (places >= _BLOCK).any():
        raise ValueError("a packed array has its items out of place")
    items = np.zeros(size, values.dtype)
    items[np.repeat(np.arange(0, size, _BLOCK), np.diff(starts)) + places] = values
    return items.reshape(shape, order=order)
