"""Checks the caller's columns, so that no conversion changes a value silently."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Table = dict[str, NDArray[Any]]
"""Columns of equal length, by name. `pandas.DataFrame(table)` takes one."""

PathLike = str | os.PathLike[str]

INTEGERS: dict[str, type[np.integer[Any]]] = {
    "hit_id": np.uint64,
    "layer": np.int32,
    "rof": np.int64,
    "particle_id": np.uint64,
    "module_id": np.uint64,
    "size_u": np.uint16,
    "size_v": np.uint16,
    "col": np.int64,
    "row": np.int64,
    "group": np.int64,
}
HIT_FLOATS = ("x", "y", "z", "alpha", "stereo", "sigma_u", "sigma_v")
MODULE_HIT_COLUMNS = ("module_id", "has_module", "size_u", "size_v", "u", "v")


def _keys_of(table: Any, what: str) -> list[Any]:
    keys = table.dtype.names if isinstance(table, np.ndarray) else table.keys() if hasattr(table, "keys") else None
    if keys is None:
        raise TypeError(f"{what} must be a dict of arrays, a pandas frame or a structured array")
    return list(keys)


def columns_of(table: Any, what: str, required: Iterable[str], optional: Iterable[str] = ()) -> Table:
    """The named columns of a mapping, a pandas frame or a structured array, whatever their letter case."""
    wanted = {*required, *optional}
    columns: Table = {}
    for key in _keys_of(table, what):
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


def _with_exact_integers(columns: Table) -> Table:
    return columns | {
        name: exact_integers(name, columns[name], dtype) for name, dtype in INTEGERS.items() if name in columns
    }


def hit_columns(hits: Any, *also_required: str, on_modules: bool = False) -> Table:
    """With `on_modules`, a module can stand in for the layer, and local coordinates for the global ones."""
    optional = ("hit_id", "layer", "rof", *HIT_FLOATS, *(MODULE_HIT_COLUMNS if on_modules else ()))
    names = {str(key).strip().lower() for key in _keys_of(hits, "hits")}
    layer = "module_id" if on_modules and "module_id" in names else "layer"
    place = ("u", "v") if layer == "module_id" and "u" in names and "x" not in names else ("x", "y", "z")
    columns = columns_of(hits, "hits", (layer, *place, *also_required), optional)
    columns.setdefault("hit_id", np.arange(len(columns[layer])))
    columns.setdefault("rof", np.zeros(len(columns[layer]), np.int64))
    return _with_exact_integers(columns)


def digit_columns(digits: Any, what: str = "digits") -> Table:
    return _with_exact_integers(columns_of(digits, what, ("module_id", "col", "row"), ("rof", "charge")))


def module_columns(modules: Any) -> Table:
    required = ("module_id", "layer", "x", "y", "z", "ux", "uy", "uz", "vx", "vy", "vz", "half_u", "half_v")
    columns = _with_exact_integers(columns_of(modules, "modules", required, ("pitch_u", "pitch_v", "dead", "group")))
    return {"group": columns["module_id"].astype(np.int64)} | columns
