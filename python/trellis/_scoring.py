"""Compares a result with the truth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._sample import Sample, labelled_tables, with_clusters
from ._tables import Table, columns_of
from ._tracker import Result

TRACK_COLUMNS = ("track_id", "q", "pt", "eta", "phi", "d0", "z0")
FIT_COLUMNS = ("sigma_d0", "sigma_z0", "sigma_qopt", "chi2", "ndf")
VERTEX_COLUMNS = ("x", "y", "z", "t_min", "t_max")
FINDABLE_LAYERS = 4  # as for the command


@dataclass
class Matching:
    """Labels, row for row with `Result.tracks`, `Sample.particles` and `Sample.vertices`."""

    tracks: Table
    """`particle_id` made most of its hits; `matches` if 75% or more; `wrong_layers` has a bit for each other hit."""
    particles: Table
    """`findable`, `found`, the row of its `perfect_track` or -1, and `pt`, `eta`, `phi`, `d0` and `z0`."""
    vertices: Table
    """`findable`, and the row of its `found_vertex` or -1."""


def _tables(result: Result) -> tuple[Table, NDArray[np.uint64], NDArray[np.int64], Table | None]:
    vertices = None if result.vertices is None else columns_of(result.vertices, "vertices", VERTEX_COLUMNS)
    return columns_of(result.tracks, "tracks", TRACK_COLUMNS, FIT_COLUMNS), result.hit_ids, result.hit_offsets, vertices


def sample_for(sample: Sample, result: Result) -> Sample:
    """The sample with the hits that the result names, which for a result from digits are its clusters."""
    return sample if result.clusters is None else with_clusters(sample, result.clusters)


def _truth_for(sample: Sample, result: Result) -> tuple[_core.Geometry, Table, Table, Table]:
    return labelled_tables(sample_for(sample, result))


def score(
    sample: Sample,
    result: Result,
    *,
    min_pt: float | None = None,
    max_eta: float | None = None,
    min_eta: float | None = None,
    min_layers: int = FINDABLE_LAYERS,
) -> dict[str, float]:
    """The figures of `trellis score`, and the range they hold for. One with too little to measure is NaN.

    `min_eta` is `-max_eta` unless it is given. A particle is findable with hits on `min_layers` layers.
    """
    return _core.score(_truth_for(sample, result), _tables(result), min_pt, max_eta, min_eta, min_layers)[0]


def score_bins(
    sample: Sample,
    result: Result,
    *,
    min_pt: float | None = None,
    max_eta: float | None = None,
    min_eta: float | None = None,
    min_layers: int = FINDABLE_LAYERS,
) -> dict[str, Table]:
    """The tables `by_pt` and `by_eta` of `trellis score --json`, for the same range as `score`."""
    _, by_pt, by_eta = _core.score(_truth_for(sample, result), _tables(result), min_pt, max_eta, min_eta, min_layers)
    return {"by_pt": by_pt, "by_eta": by_eta}


def match(sample: Sample, result: Result, *, min_layers: int = FINDABLE_LAYERS) -> Matching:
    """Which track belongs to which particle, and which vertex to which collision."""
    return Matching(*_core.match(_truth_for(sample, result), _tables(result), min_layers))
