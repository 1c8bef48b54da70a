"""Checks the caller's columns, so that no conversion changes a value silently."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Table = dict[str, NDArray[Any]]
"""Columns of equal length, by name. `pandas.DataFrame(table)` takes one."""

PathLike = str | os.PathLike[str]

HIT_INTEGERS: dict[str, type[np.integer[Any]]] = {
    "hit_id": np.uint64,
    "layer": np.int32,
    "rof": np.int64,
    "particle_id": np.uint64,
}
HIT_FLOATS = ("x", "y", "z", "alpha", "stereo", "sigma_u", "sigma_v")


def columns_of(table: Any, what: str, required: Iterable[str], optional: Iterable[str] = ()) -> Table:
    """The named columns of a mapping, a pandas frame or a structured array, whatever their letter case."""
    keys = table.dtype.names if isinstance(table, np.ndarray) else table.keys() if hasattr(table, "keys") else None
    if keys is None:
        raise TypeError(f"{what} must be a dict of arrays, a pandas frame or a structured array")
    wanted = {*required, *optional}
    columns: Table = {}
    for key in keys:
        name = str(key).strip().lower()
        if name in columns:
            raise ValueError(f"{what} have two columns named '{name}'")
        if name in wanted:
            columns[name] = np.asarray(table[key])
    if missing := [name for name in required if name not in columns]:
        raise ValueError(f"{what} lack the column '{missing[0]}'")
    first = next(iter(columns))
    for name, column in columns.items():
        if column.dtype.kind not in "biuf":
            raise TypeError(f"column '{name}' of the {what} holds {column.dtype}, not numbers")
        if column.ndim != 1 or column.shape != columns[first].shape:
            raise ValueError(f"column '{name}' of the {what} is not one-dimensional, or not as long as '{first}'")
    return columns


def exact_integers(name: str, column: NDArray[Any], dtype: type[np.integer[Any]]) -> NDArray[Any]:
    lowest, highest = np.iinfo(dtype).min, np.iinfo(dtype).max
    if column.dtype.kind == "f":
        if not np.all(np.isfinite(column) & (column == np.trunc(column))):
            raise ValueError(f"column '{name}' has a value that is not an integer")
        exact = 2 ** (np.finfo(column.dtype).nmant + 1) - 1  # larger ones may have been rounded already
        lowest, highest = max(lowest, -exact), min(highest, exact)
    if column.size and not lowest <= int(column.min()) <= int(column.max()) <= highest:
        raise ValueError(f"column '{name}', as {column.dtype}, must lie from {lowest} to {highest}")
    return column.astype(dtype, copy=False)


def hit_columns(hits: Any, *also_required: str) -> Table:
    optional = ("hit_id", "rof", *HIT_FLOATS)
    columns = columns_of(hits, "hits", ("layer", "x", "y", "z", *also_required), optional)
    columns.setdefault("hit_id", np.arange(len(columns["x"])))
    columns.setdefault("rof", np.zeros(len(columns["x"]), np.int64))
    return columns | {
        name: exact_integers(name, columns[name], dtype) for name, dtype in HIT_INTEGERS.items() if name in columns
    }
