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
from ._core import InputError, write_result_folder
from ._tables import PathLike, Table
from ._tracker import OTHER_TABLES, QUALITIES, Result, tables_of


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


def _read_parquet(path: Path) -> Table:
    table = _optional_module("pyarrow.parquet", "parquet").read_table(path)
    return {name: table[name].to_numpy() for name in table.column_names}


def _result_of(path: Path, tables: dict[str, Table], summary: str) -> Result:
    """From tables whose tracks have a list of `hit_ids` each."""
    tracks = tables.pop("tracks", {})
    if "hit_ids" not in tracks:
        raise InputError(f"{path}: has no tracks with a column hit_ids")
    lists = tracks.pop("hit_ids")
    hit_ids = np.concatenate([np.zeros(0, np.uint64), *(hits.astype(np.uint64) for hits in lists)])
    if (quality := tracks.get("quality")) is not None:
        tracks["quality"] = QUALITIES[quality] if quality.dtype.kind in "iu" else quality.astype(str)
    offsets = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return Result(tracks, hit_ids, offsets, summary=json.loads(summary), **tables)


def read_result(folder: PathLike) -> Result:
    """Read what `trellis reco` or one of the `write_` functions wrote. Only the tracks must be there."""
    folder, names = Path(folder), ("tracks", *OTHER_TABLES)
    if folder.suffix == ".root" and not folder.is_dir():
        with _optional_module("uproot", "root").open(folder) as file:
            trees = {name: file[name].arrays(library="np") for name in names if name in file}
            tables = {name: {k: v for k, v in tree.items() if k != "nhit_ids"} for name, tree in trees.items()}
            return _result_of(folder, tables, file.get("summary", "{}"))
    path = folder / "summary.json"
    summary = path.read_text(encoding="utf-8") if path.exists() else "{}"
    if not _find_table(folder, "tracks") and (folder / "tracks.parquet").exists():
        notes = _optional_module("pyarrow.parquet", "parquet").read_schema(folder / "tracks.parquet").metadata or {}
        own = notes[b"tables"].decode().split() if b"tables" in notes else names  # others may be of an earlier result
        paths = {name: folder / f"{name}.parquet" for name in names if name in own}
        tables = {name: _read_parquet(path) for name, path in paths.items() if path.exists()}
        return _result_of(folder, tables, notes.get(b"summary", summary))
    others = {name: read_table(folder, name) for name in OTHER_TABLES}
    tracks, hit_ids, offsets = _read_tracks(folder)
    return Result(tracks, hit_ids, offsets, summary=json.loads(summary), **others)


def write_result(result: Result, folder: PathLike) -> None:
    """Write a folder of CSV tables as `trellis reco` does. It replaces an earlier result, and nothing else."""
    tables = tables_of(result)
    lists = [" ".join(map(str, result.hits_of(row))) for row in range(len(result.hit_offsets) - 1)]
    tables["tracks"] = result.tracks | {"hit_ids": np.array(lists, object)}

    def write(staged: Path) -> None:
        for name, table in tables.items():
            with open(staged / f"{name}.csv", "w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(table)
                columns = (column.astype(int) if column.dtype == bool else column for column in table.values())
                writer.writerows(zip(*(map(str, column) for column in columns), strict=True))
        (staged / "summary.json").write_text(json.dumps({"format_version": 1} | result.summary, indent=1) + "\n")

    write_result_folder(folder, write)
    for name in set(OTHER_TABLES) - tables.keys():
        Path(folder, f"{name}.csv").unlink(missing_ok=True)  # of the earlier result


def write_parquet(result: Result, folder: PathLike) -> None:
    """Write each table into a folder, as tracks.parquet and so on. The tracks' `hit_ids` are lists."""
    arrow, parquet = _optional_module("pyarrow", "parquet"), _optional_module("pyarrow.parquet", "parquet")
    tracks = {**result.tracks, "hit_ids": arrow.LargeListArray.from_arrays(result.hit_offsets, result.hit_ids)}
    tables = {name: arrow.table(table) for name, table in tables_of(result).items()}
    tables["tracks"] = arrow.table(tracks, metadata={"tables": " ".join(tables), "summary": json.dumps(result.summary)})
    Path(folder).mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as files:  # none is replaced before all are written
        for name, table in tables.items():
            parquet.write_table(table, files.enter_context(replacing(Path(folder, f"{name}.parquet"))))


def write_root(result: Result, path: PathLike) -> None:
    """Write a tree for each table, and the summary as text. The quality is a number, from 0 for a duplicate."""
    uproot, awkward = _optional_module("uproot", "root"), _optional_module("awkward", "root")
    tracks = {**result.tracks, "hit_ids": awkward.unflatten(result.hit_ids, np.diff(result.hit_offsets))}
    if "quality" in tracks:
        tracks["quality"] = np.argmax(result.tracks["quality"].astype(str)[:, None] == QUALITIES, axis=1)
    with replacing(path) as staged, uproot.recreate(staged) as file:
        for name, table in (tables_of(result) | {"tracks": tracks}).items():
            tree = file.mktree(name, {branch: awkward.type(column).content for branch, column in table.items()})
            tree.extend(table)
        file["summary"] = json.dumps(result.summary)
