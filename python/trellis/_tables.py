"""Checks the caller's columns, so that no conversion changes a value silently."""

import difflib
import os
import warnings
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
BLANK_MEANS_ZERO = {"stereo", "sigma_u", "sigma_v"}  # pandas reads a blank field of hits.csv as NaN
FRAME_NAMES = ("frame", "frame_id", "rof_id", "event", "event_id")  # what others call `rof`
MISSPELLING_LIKENESS = 0.88  # as difflib rates it; passes `hitid` and `sigmau`, but not `sigma_x`


def _normal(key: Any) -> str:
    return str(key).strip().lower()


def _keys_of(table: Any, what: str) -> list[Any]:
    keys = table.dtype.names if isinstance(table, np.ndarray) else table.keys() if hasattr(table, "keys") else None
    if keys is None:
        raise TypeError(f"{what} must be a dict of arrays, a pandas frame or a structured array")
    return list(keys)


def _index_keys_of(table: Any) -> list[Any]:
    """The names in a pandas frame's index that no column has."""
    levels = getattr(getattr(table, "index", None), "names", ())
    return [key for key in levels if key is not None and _normal(key) not in map(_normal, table.keys())]


def columns_of(table: Any, what: str, required: Iterable[str], optional: Iterable[str] = ()) -> Table:
    """The named columns of a mapping, a pandas frame or a structured array, whatever their letter case."""
    wanted = {*required, *optional}
    columns: Table = {}
    keys = _keys_of(table, what)
    for key in (*keys, *_index_keys_of(table)):
        name = _normal(key)
        if name in columns:
            raise ValueError(f"{what} have two columns named '{name}'")
        if name in wanted:
            column = table[key] if key in keys else table.index.get_level_values(key)
            if isinstance(column, np.ma.MaskedArray) and column.mask.any():
                raise ValueError(f"column '{name}' of the {what} has masked values; take those rows out")
            columns[name] = np.asarray(column)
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


def _warn_of_misnamed(what: str, names: set[str], known: Iterable[str]) -> None:
    """An extra column is harmless, unless it is an absent one under another name."""
    unused = sorted(names.difference(known))
    for absent in sorted(set(known) - names):
        alike = [name for name in unused if absent == "rof" and name in FRAME_NAMES]
        if alike := alike or difflib.get_close_matches(absent, unused, cutoff=MISSPELLING_LIKENESS):
            message = (
                f"column '{alike[0]}' of the {what} is not used, and they have no '{absent}'; rename it if it is that"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=4)


def _names_of(table: Any, what: str) -> set[str]:
    return {_normal(key) for key in (*_keys_of(table, what), *_index_keys_of(table))}


def hit_columns(hits: Any, *also_required: str, on_modules: bool = False) -> Table:
    """With `on_modules`, a module can stand in for the layer, and local coordinates for the global ones."""
    optional = ("hit_id", "layer", "rof", *HIT_FLOATS, *(MODULE_HIT_COLUMNS if on_modules else ()))
    names = _names_of(hits, "hits")
    layer = "module_id" if on_modules and "module_id" in names else "layer"
    place = ("u", "v") if layer == "module_id" and "u" in names and "x" not in names else ("x", "y", "z")
    columns = columns_of(hits, "hits", (layer, *place, *also_required), optional)
    _warn_of_misnamed("hits", names, optional)
    for name in columns.keys() & BLANK_MEANS_ZERO:
        columns[name] = np.where(np.isnan(columns[name]), 0, columns[name])
    columns.setdefault("hit_id", np.arange(len(columns[layer])))
    columns.setdefault("rof", np.zeros(len(columns[layer]), np.int64))
    return _with_exact_integers(columns)


def digit_columns(digits: Any, what: str = "digits") -> Table:
    required, optional = ("module_id", "col", "row"), ("rof", "charge")
    columns = columns_of(digits, what, required, optional)
    _warn_of_misnamed(what, _names_of(digits, what), (*required, *optional))
    if "charge" in columns and columns["charge"].dtype.kind == "f":  # pandas reads a blank charge as NaN
        columns["charge"] = np.where(np.isnan(columns["charge"]), 0, columns["charge"])
    return _with_exact_integers(columns)


def module_columns(modules: Any) -> Table:
    required = ("module_id", "layer", "x", "y", "z", "ux", "uy", "uz", "vx", "vy", "vz", "half_u", "half_v")
    columns = _with_exact_integers(columns_of(modules, "modules", required, ("pitch_u", "pitch_v", "dead", "group")))
    return {"group": columns["module_id"].astype(np.int64)} | columns
