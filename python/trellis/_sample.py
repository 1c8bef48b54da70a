"""Samples: read from folders, written to them, or simulated."""

import os
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _core
from ._detector import DetectorLike, from_geometry, to_geometry
from ._tables import PathLike, Table, columns_of, digit_columns, exact_integers, hit_columns

PARTICLE_COLUMNS = ("particle_id", "pdg", "q", "primary", "vx", "vy", "vz", "px", "py", "pz")
VERTEX_COLUMNS = ("x", "y", "z", "t", "n_charged")


@dataclass
class Sample:
    """The tables of a sample folder. With truth, `hits` has a column `particle_id`, which is 0 for noise."""

    detector: dict[str, Any]
    hits: Table
    particles: Table | None = None
    vertices: Table | None = None
    digits: Table | None = None
    """If it has them, its `hits` are only a reference for scoring, and may be empty."""


def read_sample(folder: PathLike, *, truth: bool = True) -> Sample:
    """Read a sample folder, with its truth if that is there and wanted."""
    geometry, hits, particles, vertices = _core.read_sample(folder, truth)
    return Sample(from_geometry(geometry, folder), hits, particles, vertices, _core.read_digits(folder))


def write_sample(sample: Sample, folder: PathLike) -> None:
    """Create a sample folder, whole or not at all. A folder that holds anything is refused."""
    if isinstance(sample.detector, dict) and "hot_pixels" in sample.detector:
        message = "a sample folder has no place for the detector's hot_pixels; `calibrate` finds them again"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    digits = None if sample.digits is None else digit_columns(sample.digits)
    if sample.particles is None:
        geometry = to_geometry(sample.detector)
        _core.write_sample(
            folder, (geometry, hit_columns(sample.hits, on_modules=geometry.has_modules), {}, {}), digits
        )
    else:
        _core.write_sample(folder, labelled_tables(sample), digits)


def with_clusters(sample: Sample, clusters: Any) -> Sample:
    """The sample with clusters in the place of its hits. Each has the truth of the reference hit within it."""
    columns = hit_columns(clusters, on_modules=True)
    hits = columns if sample.particles is None else _core.labelled_clusters(labelled_tables(sample), columns)
    return replace(sample, hits=hits, digits=None)


def simulate(detector: DetectorLike, *, seed: int = 1, **settings: Any) -> Sample:
    """Simulate collisions. The settings are the options of `trellis simulate`, such as `events` and `dn_deta`."""
    if isinstance(settings.get("gun"), int | np.integer):
        settings["gun"] = str(settings["gun"])
    if settings.get("digits") and not isinstance(detector, dict):
        given = _core.load_detector_with_modules(os.fspath(detector))
    else:
        given = to_geometry(detector)
    (geometry, hits, particles, vertices), digits = _core.simulate(given, seed, settings)
    return Sample(from_geometry(geometry, detector), hits, particles, vertices, digits)


def labelled_tables(sample: Sample) -> tuple[_core.Geometry, Table, Table, Table]:
    if sample.particles is None or sample.vertices is None:
        raise ValueError("the sample has no truth")
    particles = columns_of(sample.particles, "particles", PARTICLE_COLUMNS, ["vertex_id"])
    particles["particle_id"] = exact_integers("particle_id", particles["particle_id"], np.uint64)
    vertices = columns_of(sample.vertices, "true vertices", VERTEX_COLUMNS, ["vertex_id"])
    geometry = to_geometry(sample.detector)
    return geometry, hit_columns(sample.hits, "particle_id", on_modules=geometry.has_modules), particles, vertices
