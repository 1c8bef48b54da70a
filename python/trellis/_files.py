"""Result folders, Parquet files and ROOT trees."""

import contextlib
import csv
import gzip
import importlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _npy
from ._core import InputError
from ._tables import PathLike, Table
from ._tracker import QUALITIES, Result


def _optional_module(name: str, extra: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(f"this needs {name}, which the '{extra}' extra of trellis installs") from error


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only when it is complete."""
    destination = Path(path)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=f".{destination.name}.") as folder:
        staged = Path(folder, destination.name)
        yield staged
        staged.replace(destination)


def _narrowest(texts: list[str]) -> NDArray[Any]:
    for dtype, parse in ((np.int64, int), (np.uint64, int), (np.float64, float)):
        with contextlib.suppress(ValueError, OverflowError):
            return np.array([parse(text) for text in texts], dtype)
    return np.array(texts)


def _typed(texts: dict[str, list[str]]) -> Table:
    return {name: _narrowest(column) for name, column in texts.items()}


def _read_texts(path: Path) -> dict[str, list[str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file)
        columns: dict[str, list[str]] = {column: [] for column in next(reader, [])}
        for row in filter(None, reader):
            if len(row) != len(columns):
                raise InputError(f"{path}:{reader.line_num}: has {len(row)} fields, not {len(columns)}")
            for column, text in zip(columns.values(), row, strict=True):
                column.append(text)
        return columns


def _find_table(folder: Path, name: str) -> Path | None:
    paths = [path for suffix in ("csv", "csv.gz", "npy") if (path := folder / f"{name}.{suffix}").exists()]
    if len(paths) > 1 and paths[-1].suffix == ".npy":
        raise InputError(f"{folder}: has both {paths[0].name} and {paths[-1].name}; remove one")
    return paths[0] if paths else None


def _read_tracks(folder: Path) -> tuple[Table, NDArray[np.uint64], NDArray[np.int64]]:
    path = _find_table(folder, "tracks")
    if path and path.suffix == ".npy":
        return _npy.read_tracks(path)
    tracks = _read_texts(path) if path else {}
    if "hit_ids" not in tracks:
        raise InputError(f"{folder}: has no tracks.csv with a column hit_ids, and no tracks.npy")
    lists = [text.split() for text in tracks.pop("hit_ids")]
    try:
        hit_ids = np.array([int(hit) for hits in lists for hit in hits], np.uint64)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{folder}: tracks.csv has a bad hit id: {error}") from None
    return _typed(tracks), hit_ids, np.cumsum([0, *map(len, lists)], dtype=np.int64)


def read_table(folder: Path, name: str) -> Table | None:
    path = _find_table(folder, name)
    if path is None:
        return None
    return _npy.read_table(path) if path.suffix == ".npy" else _typed(_read_texts(path)) or None


def read_result(folder: PathLike) -> Result:
    """Read a result folder, as `trellis reco` writes it in either format. Only the tracks must be there."""
    folder = Path(folder)
    summary = folder / "summary.json"
    return Result(
        *_read_tracks(folder),
        read_table(folder, "vertices"),
        read_table(folder, "seed_vertices"),
        json.loads(summary.read_text(encoding="utf-8")) if summary.exists() else {},
        read_table(folder, "clusters"),
    )


def _vertex_tables(result: Result) -> dict[str, Table]:
    tables = {"vertices": result.vertices, "seed_vertices": result.seed_vertices}
    return {name: table for name, table in tables.items() if table is not None}


def write_parquet(result: Result, folder: PathLike) -> None:
    """Write tracks.parquet, whose `hit_ids` are lists, vertices.parquet and seed_vertices.parquet into a folder."""
    arrow, parquet = _optional_module("pyarrow", "parquet"), _optional_module("pyarrow.parquet", "parquet")
    tracks = {**result.tracks, "hit_ids": arrow.LargeListArray.from_arrays(result.hit_offsets, result.hit_ids)}
    Path(folder).mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as files:  # none is replaced before all are written
        for name, table in {"tracks": tracks, **_vertex_tables(result)}.items():
            parquet.write_table(arrow.table(table), files.enter_context(replacing(Path(folder, f"{name}.parquet"))))


def write_root(result: Result, path: PathLike) -> None:
    """Write the trees `tracks`, `vertices` and `seed_vertices`. The quality is a number, from 0 for a duplicate."""
    uproot, awkward = _optional_module("uproot", "root"), _optional_module("awkward", "root")
    tracks = {**result.tracks, "hit_ids": awkward.unflatten(result.hit_ids, np.diff(result.hit_offsets))}
    if "quality" in tracks:
        tracks["quality"] = np.argmax(result.tracks["quality"].astype(str)[:, None] == QUALITIES, axis=1)
    with replacing(path) as staged, uproot.recreate(staged) as file:
        for name, table in {"tracks": tracks, **_vertex_tables(result)}.items():
            tree = file.mktree(name, {branch: awkward.type(column).content for branch, column in table.items()})
            tree.extend(table)
