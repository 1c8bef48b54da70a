"""The tables of a result that was written with `--format npy`."""

from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import InputError
from ._tables import Table
from ._tracker import QUALITIES


def _load(path: Path) -> NDArray[Any]:
    # A mapped file is checked against its header before any memory is spent on it.
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OverflowError, OSError, SyntaxError, TokenError) as error:
        raise InputError(f"{path}: is missing, truncated, or not a NumPy file of numbers: {error}") from None
    if array.ndim != 1:
        raise InputError(f"{path}: is not a table: its array must have one dimension")
    return np.asarray(array)


def read_table(path: Path) -> Table:
    array = _load(path)
    if array.dtype.names is None:
        raise InputError(f"{path}: is not a table: it has no named columns")
    return {name: array[name].copy() for name in array.dtype.names}


def _places(path: Path, tracks: Table, name: str, largest: int) -> NDArray[np.int64]:
    column = tracks.pop(name, None)
    if column is None or column.dtype.kind not in "iu" or np.any((column < 0) | (column > largest)):
        raise InputError(f"{path}: needs a column '{name}' of integers from 0 to {largest}")
    return column.astype(np.int64)


def read_tracks(path: Path) -> tuple[Table, NDArray[np.uint64], NDArray[np.int64]]:
    """The tracks, hit ids and offsets of a `Result`. The file may hold any selection of the rows that were written."""
    tracks, ids_path = read_table(path), path.with_name("hit_ids.npy")
    ids = _load(ids_path)
    if ids.dtype != np.uint64:
        raise InputError(f"{ids_path}: is not an array of uint64")
    first, counts = (_places(path, tracks, name, len(ids)) for name in ("first_hit", "n_hits"))
    if np.any(first + counts > len(ids)):
        raise InputError(f"{path}: has hits beyond the end of hit_ids.npy")
    if "quality" in tracks:
        tracks["quality"] = QUALITIES[_places(path, {**tracks}, "quality", len(QUALITIES) - 1)]
    offsets = np.concatenate([[0], np.cumsum(counts)])
    return tracks, ids[np.repeat(first - offsets[:-1], counts) + np.arange(offsets[-1])], offsets
