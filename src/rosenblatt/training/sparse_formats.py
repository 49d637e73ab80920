"""From any SciPy format to CSR. SciPy's conversions trust a matrix's parts, and crash on malformed ones."""

from typing import Any

import numpy as np


def to_csr(X: Any) -> Any:
    """X as a CSR matrix, whose own indices are still to be checked. A vector becomes a single row."""
    if X.format == "csr":
        return X if X.ndim == 2 else type(X)((X.data, X.indices, X.indptr), (1, *X.shape))
    if X.ndim == 1:
        X = X.reshape(1, -1)
    if X.format == "csc":
        check_compressed(X.indices, X.indptr, X.data.size, X.shape[::-1], ("column", "row"))
    elif X.format == "bsr":
        _check_blocks(X)
    elif X.format == "coo":
        _check_coordinates(X)
    elif X.format == "lil":
        _check_lists(X)
    elif X.format == "dia":
        X = _visible_diagonals(X)
    try:
        return X.tocsr()
    except OverflowError:  # LIL and DOK hold Python's integers.
        raise _malformed(f"an index is outside its shape {X.shape}") from None


def check_compressed(
    indices: np.ndarray,
    indptr: np.ndarray,
    n_values: int,
    shape: tuple[int, int],
    axes: tuple[str, str] = ("row", "column"),
) -> None:
    """Check the parts of a CSR matrix, or of a format that is CSR along other `axes`."""
    _require(indices.dtype.kind in "iu" and indptr.dtype.kind in "iu", "its indices and indptr must be integers")
    if shape[0] < 0 or indptr.shape != (shape[0] + 1,):
        raise _malformed(f"its indptr must have one more entry than it has {axes[0]}s")
    if indptr[0] != 0 or indptr[-1] > min(n_values, indices.size) or (indptr[1:] < indptr[:-1]).any():
        raise _malformed("its indptr must rise from 0 to at most the number of stored values")
    indices = indices.ravel()[: indptr[-1]]
    if (stray := _first_outside(indices, shape[1])) is not None:
        line = int(np.searchsorted(indptr, stray, side="right")) - 1
        raise _malformed(f"{axes[0]} {line} has index {indices[stray]}, outside its {shape[1]} {axes[1]}s")


def _first_outside(indices: np.ndarray, size: int) -> int | None:
    if indices.dtype.kind == "i":
        # Seen as unsigned, a negative index is a huge one, so one scan finds both faults.
        size = min(size, 1 << 8 * indices.itemsize - 1)
        indices = indices.view(indices.dtype.str.replace("i", "u"))
    return int(np.argmax(indices >= size)) if indices.size and indices.max() >= size else None


def _check_blocks(X: Any) -> None:
    block = X.data.shape[1:]
    fits = len(block) == 2 and all(side and size % side == 0 for size, side in zip(X.shape, block, strict=True))
    _require(fits, f"blocks of shape {block} do not tile its shape {X.shape}")
    shape = X.shape[0] // block[0], X.shape[1] // block[1]
    check_compressed(X.indices, X.indptr, len(X.data), shape, ("block row", "block column"))


def _check_coordinates(X: Any) -> None:
    for axis, indices, size in zip(("row", "column"), (X.row, X.col), X.shape, strict=True):
        fits = indices.dtype.kind in "iu" and indices.shape == X.data.shape == (X.data.size,)
        _require(fits, f"it must have one integer {axis} for each stored value")
        if (stray := _first_outside(indices, size)) is not None:
            raise _malformed(f"stored value {stray} is in {axis} {indices[stray]}, outside its {size} {axis}s")


def _check_lists(X: Any) -> None:
    _require(len(X.rows) == len(X.data) == X.shape[0], "it must have a list of indices and of values for each row")
    for row, (indices, values) in enumerate(zip(X.rows, X.data, strict=True)):
        if len(indices) != len(values):
            raise _malformed(f"row {row} has {len(indices)} indices for {len(values)} values")


def _visible_diagonals(X: Any) -> Any:
    """A diagonal may lie outside the matrix, but one far outside overflows SciPy's count of the values."""
    fits = X.offsets.dtype.kind in "iu" and X.data.ndim == 2 and X.offsets.shape == X.data.shape[:1]
    _require(fits, "it must have one integer offset for each diagonal")
    visible = (X.offsets > -X.shape[0]) & (X.offsets < X.shape[1])
    return type(X)((X.data[visible], X.offsets[visible]), X.shape)


def _require(sound: bool, fault: str) -> None:
    if not sound:
        raise _malformed(fault)


def _malformed(fault: str) -> ValueError:
    return ValueError(f"The sparse matrix is malformed: {fault}.")
