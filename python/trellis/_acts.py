"""Samples from ACTS's files, and from ColliderML's, which ACTS wrote."""

import re
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._detector import from_geometry
from ._events import arrow_branch
from ._files import _optional_module
from ._sample import Sample
from ._tables import PathLike, Table, exact_integers

# ColliderML's columns, with their types and lowest bits in ACTS's geometry id.
SURFACE_COLUMNS: dict[str, tuple[type[np.integer[Any]], int]] = {
    "volume_id": (np.uint8, 56),
    "layer_id": (np.uint16, 36),
}
PARTICLE_NUMBERS = ("vx", "vy", "vz", "px", "py", "pz")
NO_PARTICLE = np.iinfo(np.uint64).max  # also what -1 becomes


def _with_keywords(message: object) -> str:
    """The converter names the command's options, which are keywords here."""
    options = r"(?<!\S)--(bz|x-over-x0|resolution|geometry|volumes|skip|events|cells)\b"
    return re.sub(options, lambda option: f"`{option[1].replace('-', '_')}`", str(message))


def read_acts(
    path: PathLike,
    *,
    bz: float | None = None,
    x_over_x0: float | None = None,
    resolution: float | None = None,
    geometry: Iterable[PathLike] | PathLike = (),
    volumes: Iterable[int] = (),
    skip: int = 0,
    events: int | None = None,
    cells: bool = False,
) -> Sample:
    """Read a folder of ACTS's events, as `trellis convert acts` does with the same options. Its notes are warnings.

    The hits also have ACTS's `event` and `measurement_id`, and the particles `event` and the five parts of their id.
    """
    files = list(geometry) if isinstance(geometry, Iterable) and not isinstance(geometry, str) else [geometry]
    try:
        detector, hits, particles, vertices, digits, notes = _core.convert_acts(
            path, bz, x_over_x0, resolution, files, list(volumes), skip, events, cells
        )
    except ValueError as error:
        error.args = (_with_keywords(error),)
        raise
    for note in notes:
        warnings.warn(_with_keywords(note), stacklevel=2)
    return Sample(from_geometry(detector, path), hits, particles, vertices, digits)


def _read_events(
    path: PathLike, required: Iterable[str], optional: Iterable[str], events: list[int] | None
) -> dict[int, Table]:
    """The table of each event of a Parquet file, or of a folder of them."""
    datasets = _optional_module("pyarrow.dataset", "parquet")
    try:
        dataset = datasets.dataset(path, format="parquet")
        if absent := [name for name in ("event_id", *required) if name not in dataset.schema.names]:
            raise ValueError(f"has no column '{absent[0]}'")
        names = [name for name in (*required, *optional) if name in dataset.schema.names]
        chosen = None if events is None else datasets.field("event_id").isin(events)
        rows = dataset.to_table(columns=["event_id", *names], filter=chosen)
        tables: dict[int, Table] = {}
        for row, event in enumerate(rows["event_id"].to_pylist()):
            branches = {name: arrow_branch(rows[name].slice(row, 1)) for name in names}
            if event in tables or any(branch.counts is None for branch in branches.values()):
                raise ValueError("must have one row for each event, with a list in each column")
            if len({len(branch.values) for branch in branches.values()}) > 1:
                raise ValueError(f"the lists of event {event} differ in length")
            tables[event] = {name: branch.values for name, branch in branches.items()}
        if missing := [event for event in events or () if event not in tables]:
            raise ValueError(f"has no event {missing[0]}")
    except ValueError as error:
        raise _core.InputError(f"{path}: {error}") from None
    return tables


def _barcodes(collision: NDArray[Any], particle: NDArray[Any]) -> Table:
    zero = np.zeros(len(particle), np.uint64)
    parts = {"pv": collision, "sv": zero, "part": particle, "gen": zero, "subpart": zero}
    return {f"particle_id_{name}": part for name, part in parts.items()}


def _acts_tables(hits: Table, particles: Table | None) -> dict[str, Table]:
    """One event, as ACTS would have written it. No sensors are known, so a layer's id stands for all of its own."""
    surface = np.zeros(len(hits["volume_id"]), np.uint64)
    for name, (dtype, shift) in SURFACE_COLUMNS.items():
        surface |= exact_integers(name, hits[name], dtype).astype(np.uint64) << np.uint64(shift)
    crossings = {"geometry_id": surface} | {f"t{axis}": hits[f"true_{axis}"] for axis in "xyz"}
    tables = {"hits": crossings}
    if "x" in hits:
        rows = np.flatnonzero(~np.isnan(hits["x"]))
        places = {f"global_{axis}": hits[axis][rows] for axis in "xyz"}
        tables["measurements"] = {"measurement_id": rows, "geometry_id": surface[rows]} | places
        tables["measurement-simhit-map"] = {"measurement_id": rows, "hit_id": rows}
    if particles is not None:
        ids, makers = particles["particle_id"].astype(np.uint64), hits["particle_id"].astype(np.uint64)
        collision_of = dict(zip(ids.tolist(), particles["vertex_primary"].tolist(), strict=True))
        collisions = np.array([collision_of.get(maker, 0) for maker in makers.tolist()], np.uint64)
        crossings |= _barcodes(collisions, np.where(makers == NO_PARTICLE, 0, makers))
        tables["particles"] = (
            _barcodes(particles["vertex_primary"], ids)
            | {"particle_type": particles["pdg_id"], "q": particles["charge"]}
            | {name: particles[name] for name in PARTICLE_NUMBERS}
        )
    return tables


def read_colliderml(
    hits: PathLike,
    particles: PathLike | None = None,
    *,
    events: Iterable[int] | None = None,
    bz: float | None = None,
    x_over_x0: float | None = None,
    volumes: Iterable[int] = (),
) -> Sample:
    """Read ColliderML's `tracker_hits` and, for truth, its `particles`: each a Parquet file, or a folder of them.

    `events` chooses by `event_id`. The rest is as for `read_acts`. A hit's `measurement_id` is its place in its event's
    lists, and a particle's `particle_id_part` is ColliderML's `particle_id`.
    """
    arrow, csv = _optional_module("pyarrow", "parquet"), _optional_module("pyarrow.csv", "parquet")
    needed = [*SURFACE_COLUMNS, "true_x", "true_y", "true_z", *(() if particles is None else ["particle_id"])]
    hits_of = _read_events(hits, needed, ("x", "y", "z"), None if events is None else list(events))
    if not hits_of:
        raise _core.InputError(f"{hits}: no event is chosen, or it has none")
    particle_columns = ("particle_id", "vertex_primary", "pdg_id", "charge", *PARTICLE_NUMBERS)
    particles_of = {} if particles is None else _read_events(particles, particle_columns, (), list(hits_of))
    if unmeasured := sum(int(np.isnan(table["x"]).sum()) for table in hits_of.values() if "x" in table):
        warnings.warn(f"{unmeasured} crossings have no measured position, and are left out", stacklevel=2)

    # By way of ACTS's files, the one converter finds the layers, the errors and the field.
    with tempfile.TemporaryDirectory() as folder:
        for event, table in hits_of.items():
            for name, columns in _acts_tables(table, particles_of.get(event)).items():
                csv.write_csv(arrow.table(columns), Path(folder, f"event{event}-{name}.csv"))
        try:
            return read_acts(folder, bz=bz, x_over_x0=x_over_x0, volumes=volumes)
        except _core.InputError as error:
            raise _core.InputError(str(error).replace(folder, f"{hits}, as ACTS's tables")) from None
