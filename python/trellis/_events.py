"""Hits from Parquet files and ROOT trees, with a row for each hit or for each event."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import InputError
from ._files import _optional_module
from ._tables import PathLike, Table

MOST_HITS = 1_000_000_000  # as for a sample that is loaded whole
PLACE_COLUMNS = ("x", "u", "module_id", "layer")  # hits need one of these


@dataclass
class Branch:
    """A column's values, one after another. If it holds a list in each row, `counts` has their lengths."""

    values: NDArray[Any]
    counts: NDArray[np.int64] | None = None


def _check_size(path: PathLike, values: int) -> None:
    if values > MOST_HITS:
        raise InputError(f"{path}: has more than the limit of {MOST_HITS} hits")


def arrow_branch(column: Any) -> Branch:
    if not hasattr(column.type, "value_field"):
        return Branch(column.to_numpy())
    compute = _optional_module("pyarrow.compute", "parquet")
    counts = compute.list_value_length(column).fill_null(0)
    return Branch(compute.list_flatten(column).to_numpy(), counts.to_numpy().astype(np.int64))


def _parquet_branches(path: Path) -> dict[str, Branch]:
    parquet = _optional_module("pyarrow.parquet", "parquet")
    try:
        if path.is_file():
            _check_size(path, parquet.read_metadata(path).num_rows)
        table = parquet.read_table(path)
    except ValueError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
    branches = {name: arrow_branch(table[name]) for name in table.column_names}
    # pandas stores an index that is a range as its three numbers.
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] is not None:
            branches.setdefault(index["name"], Branch(np.arange(index["start"], index["stop"], index["step"])))
    return branches


def _root_branches(path: Path, tree: str) -> dict[str, Branch]:
    uproot, awkward = _optional_module("uproot", "root"), _optional_module("awkward", "root")
    with uproot.open(path) as file:
        if tree not in file:
            raise InputError(f"{path}: has no tree '{tree}', but {', '.join(file.keys(cycle=False)) or 'nothing'}")
        _check_size(path, file[tree].num_entries)
        arrays = file[tree].arrays()
    branches = {}
    for name in arrays.fields:
        array = arrays[name]
        if array.ndim == 1:
            branches[name] = Branch(np.asarray(array))
        else:
            values = awkward.flatten(array)
            # Lists of lists fit no table, and are reported with the other misfits.
            flat = np.asarray(values) if array.ndim == 2 else np.empty(0)
            branches[name] = Branch(flat, np.asarray(awkward.num(array), np.int64))
    return branches


def _flat_table(path: Path, branches: dict[str, Branch]) -> Table:
    """A row for each hit. Lists of other things than hits are left out."""
    names = {name.strip().lower(): name for name in branches}
    counts = next((branches[names[name]].counts for name in PLACE_COLUMNS if name in names), None)
    if counts is None:
        return {name: branch.values for name, branch in branches.items() if branch.counts is None}
    _check_size(path, int(counts.sum()))
    table: Table = {}
    for name, branch in branches.items():
        if branch.counts is None:
            table[name] = np.repeat(branch.values, counts)
        elif np.array_equal(branch.counts, counts) and len(branch.values) == counts.sum():
            table[name] = branch.values
    if "rof" not in names:
        table["rof"] = np.repeat(np.arange(len(counts)), counts)
    ids = table.get(names.get("hit_id", ""))
    if ids is not None and len(np.unique(ids)) < len(ids):
        table["id_in_event"] = ids
        table[names["hit_id"]] = np.arange(len(ids))
    return table


def read_hits(path: PathLike, tree: str = "hits", *, columns: Mapping[str, str] | None = None) -> Table:
    """Read hits for `reconstruct` from a .parquet file, or from a tree of a .root file.

    A row or entry holds one hit, or lists with the hits of one event, which then becomes a frame. `columns` gives the
    file's names for ours, such as `{"x": "hit_x"}`.
    """
    path = Path(path)
    if path.suffix not in (".parquet", ".root"):
        raise InputError(f"{path}: is neither .parquet nor .root; read_sample reads a sample folder")
    branches = _parquet_branches(path) if path.suffix == ".parquet" else _root_branches(path, tree)
    given = dict(columns or {})
    if absent := [name for name in given.values() if name not in branches]:
        raise InputError(f"{path}: has no column '{absent[0]}', but {', '.join(branches)}")
    others = {name: branch for name, branch in branches.items() if name not in given.values()}
    branches = others | {ours: branches[theirs] for ours, theirs in given.items()}
    table = _flat_table(path, branches)
    if misfits := [name for name in branches if name not in table]:
        message = f"{path}: left out {', '.join(misfits)}, which lack one value for each x; `columns` can name the x"
        warnings.warn(message, stacklevel=2)
    return table
