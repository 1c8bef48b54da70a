"""Samples: read from folders, written to them, or simulated."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._detector import DetectorLike, from_geometry, to_geometry
from ._tables import PathLike, Table, columns_of, exact_integers, hit_columns

PARTICLE_COLUMNS = ("particle_id", "pdg", "q", "primary", "vx", "vy", "vz", "px", "py", "pz")
VERTEX_COLUMNS = ("x", "y", "z", "t", "n_charged")


@dataclass
class Sample:
    """The tables of a sample folder. With truth, `hits` has a column `particle_id`, which is 0 for noise."""

    detector: dict[str, Any]
    hits: Table
    particles: Table | None = None
    vertices: Table | None = None


def read_sample(folder: PathLike, *, truth: bool = True) -> Sample:
    """Read a sample folder, with its truth if that is there and wanted."""
    geometry, hits, particles, vertices = _core.read_sample(folder, truth)
    return Sample(from_geometry(geometry), hits, particles, vertices)


def write_sample(sample: Sample, folder: PathLike) -> None:
    """Create a sample folder, whole or not at all. A folder that holds anything is refused."""
    if sample.particles is None:
        _core.write_sample(folder, (to_geometry(sample.detector), hit_columns(sample.hits), {}, {}))
    else:
        _core.write_sample(folder, labelled_tables(sample))


def simulate(detector: DetectorLike, *, seed: int = 1, **settings: float) -> Sample:
    """Simulate collisions. The settings are the options of `trellis simulate`, such as `events` and `dn_deta`."""
    geometry, hits, particles, vertices = _core.simulate(to_geometry(detector), seed, settings)
    return Sample(from_geometry(geometry), hits, particles, vertices)


def labelled_tables(sample: Sample) -> tuple[_core.Geometry, Table, Table, Table]:
    if sample.particles is None or sample.vertices is None:
        raise ValueError("the sample has no truth")
    particles = columns_of(sample.particles, "particles", PARTICLE_COLUMNS, ["vertex_id"])
    particles["particle_id"] = exact_integers("particle_id", particles["particle_id"], np.uint64)
    vertices = columns_of(sample.vertices, "true vertices", VERTEX_COLUMNS, ["vertex_id"])
    return to_geometry(sample.detector), hit_columns(sample.hits, "particle_id"), particles, vertices
