"""Decay vertices, distances to vertices, propagation and refits, for many tracks at once."""

import json
import warnings
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from . import _records as records
from ._detector import DetectorLike, to_geometry
from ._records import Records, only_where, rows_with
from ._tables import PathLike, Table, hit_columns
from ._tracker import QUALITIES, Result, resolve_settings

MASSES: dict[str, float] = _core.MASSES
"""In GeV, of "pion", "kaon", "proton", "k0s" and "lambda". A mass may be given by such a name."""

Mass = str | ArrayLike

BEAM_KEYS = ("x", "y", "sigma_xy", "sigma_z", "z", "slope_x", "slope_y")  # in the order of trellis::Beam
FITTED_COLUMNS = ("q", "pt", "eta", "phi", "d0", "z0", "chi2", "ndf", "x", "y", "mass", "layers")
FITTED_PREFIXES = ("sigma_", "outer_", "cov_")


def _is_table(given: Any) -> bool:
    is_structured = isinstance(given, np.ndarray) and given.dtype.names is not None
    return isinstance(given, Mapping) or hasattr(given, "columns") or is_structured


def _masses(mass: Mass) -> NDArray[np.float32]:
    if isinstance(mass, str) and mass.lower() not in MASSES:
        raise ValueError(f"there is no mass named '{mass}'; give one in GeV, or one of {', '.join(MASSES)}")
    return np.atleast_1d(np.asarray(MASSES[mass.lower()] if isinstance(mass, str) else mass, np.float32))


def _same_rows(*arrays: NDArray[Any]) -> list[NDArray[Any]]:
    """One with a single row is repeated to the length of the others."""
    lengths = {len(array) for array in arrays} - {1} or {1}
    if len(lengths) > 1 or any(array.ndim != 1 for array in arrays):
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise ValueError(f"the arguments must have the same number of rows, or one, but have the shapes {shapes}")
    return [np.ascontiguousarray(np.broadcast_to(array, tuple(lengths))) for array in arrays]


def _exists(particles: Records) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(particles["state"]["x"]))


def _require_detector_of(result: Result, geometry: _core.Geometry) -> None:
    own = json.loads(geometry.summary())
    for key in ("bz", "layer_positions"):
        if (used := result.summary.get(key, own[key])) != own[key]:
            raise ValueError(f"the result is of another detector, whose {key} is {used}, not {own[key]}")


class Analysis:
    """Works on a result that was made with the setting `output.covariances`.

    `detector` and `calibration` are those of that run. Every method works row by row, and repeats an argument that
    has one row. A row that has no answer holds NaN, and so does whatever is made from it. Tracks are named by their
    `track_id`, or by a mask over the result's tracks. Vertices are named by their `vertex_id`, or are a table.
    """

    def __init__(self, result: Result, detector: DetectorLike, *, calibration: PathLike | None = None) -> None:
        used = {key: value for key, value in result.summary.get("settings", {}).items() if key.startswith("fit.")}
        beam = result.summary.get("beam")
        numbers = [beam.get(key, 0) for key in BEAM_KEYS] if beam else None
        geometry = to_geometry(detector)
        _require_detector_of(result, geometry)
        self._result, self._has_modules = result, geometry.has_modules
        self._core = _core.Analysis(geometry, resolve_settings("default", None, used), numbers, calibration)

    def particles(
        self,
        tracks: Any = None,
        mass: Mass | None = None,
        *,
        charges: int = 1,
        at: Literal["first_hit", "beam", "outermost"] = "first_hit",
    ) -> Table:
        """Tracks as particles of a mass; by default all, with the masses of their fits.

        `tracks` may also be a table of them, such as `refit` gives. `charges` is 2 for helium. A decay needs them `at`
        their first hit; the other two states are as the track's fit gave them, whatever the mass.
        """
        if at not in ("first_hit", "beam", "outermost"):
            raise ValueError(f"at must be 'first_hit', 'beam' or 'outermost', not {at!r}")
        given = records.track_records(tracks if _is_table(tracks) else self._selected(tracks))
        exists = np.isfinite(given["d0"])
        given, masses, exists = _same_rows(given, given["mass"] if mass is None else _masses(mass), exists)
        particles, _ = self._core.particles(given, np.where(exists, masses, MASSES["pion"]), charges)
        if at != "first_hit":
            particles["state"] = given["at_beam" if at == "beam" else at]
        return only_where(exists, records.particle_table(particles))

    def fit_decay(self, *daughters: Any) -> Table:
        """The common vertex and the parent of two or more tables of particles.

        The table serves as vertices and as particles, so it can be a daughter in another fit. `px_0`, `py_0` and `pz_0`
        are the refitted momentum of the first daughter, and so on.
        """
        if not 2 <= len(daughters) <= _core.MAX_DAUGHTERS:
            raise ValueError(f"a decay needs 2 to {_core.MAX_DAUGHTERS} daughters")
        given = np.column_stack(_same_rows(*map(records.particle_records, daughters)))
        (decays, valid), refitted = self._core.fit(given)
        table = records.vertex_table(decays["vertex"]) | {"ndf": decays["ndf"]}
        table |= records.particle_table(decays["parent"])
        for i, daughter in enumerate(refitted.T):
            momentum = records.momentum_table(daughter)
            table |= {f"{name}_{i}": momentum[name] for name in ("px", "py", "pz")}
        return only_where(valid & _exists(given).all(axis=1), table)

    def constrain_mass(self, parents: Any, mass: Mass) -> Table:
        """Fitted parents with their known mass, which corrects their momenta and narrows their errors."""
        given, masses = _same_rows(records.particle_records(parents), _masses(mass))
        return only_where(_exists(given), records.particle_table(_core.constrain_mass(given, masses)[0]))

    def distance(self, particles: Any, vertices: Any) -> Table:
        """How particles miss vertices: `d0`, `dz` and `distance`, each with its `sigma_`, and the `chi2`."""
        given, points = _same_rows(records.particle_records(particles), self._vertices(vertices))
        distances, _ = self._core.distance(given, points)
        return only_where(_exists(given) & np.isfinite(points["x"]), records.plain_table(distances))

    def decay_length(self, decays: Any, origins: Any) -> Table:
        """From vertices to the decays of `fit_decay`: `length`, `sigma_length` and `pointing_angle`."""
        parents = records.particle_records(decays)
        given = np.zeros(len(parents), _core.DECAY)
        given["vertex"], given["parent"] = records.vertex_records(decays), parents
        given, points = _same_rows(given, self._vertices(origins))
        lengths, _ = self._core.decay_length(given, points)
        return only_where(_exists(given["parent"]) & np.isfinite(points["x"]), records.plain_table(lengths))

    def vertices_without(self, vertex_ids: ArrayLike, *tracks: ArrayLike) -> Table:
        """Primary vertices that are fitted again, each without the tracks in its row of `tracks`."""
        rows = np.column_stack(_same_rows(self._vertex_rows(vertex_ids), *map(self._track_rows, tracks)))
        vertices, valid = self._core.without(self._all_tracks(), self._all_vertices(), rows)
        return only_where(valid, records.vertex_table(vertices))

    def to_radius(self, particles: Any, radius: ArrayLike) -> Table:
        """Tracks from `particles`, taken through field and material to a cylinder, on their way out."""
        if np.any(np.asarray(radius) <= 0):
            raise ValueError("a radius must be above 0")
        return self._propagate(particles, radius)

    def to_point(self, particles: Any, x: ArrayLike, y: ArrayLike) -> Table:
        """The same to the closest approach to a point, in the transverse plane."""
        return self._propagate(particles, x, y)

    def to_plane(self, particles: Any, point: ArrayLike, normal: ArrayLike) -> Table:
        """The same to a plane. `point` and `normal` have three numbers, or a row of three for each particle."""
        if np.shape(point)[-1:] != (3,) or np.shape(normal)[-1:] != (3,):
            raise ValueError("a plane needs a point and a normal of three numbers each")
        if not np.all(np.any(normal, axis=-1)):
            raise ValueError("the normal of a plane must not be zero")
        return self._propagate(particles, *np.transpose(point), *np.transpose(normal))

    def refit(self, hits: Any, mass: Mass, tracks: ArrayLike | None = None) -> Table:
        """Tracks that are fitted again with a mass, as a table like the result's. `hits` are those of the run."""
        rows, masses = _same_rows(self._track_rows(tracks), _masses(mass))
        first, counts = self._result.hit_offsets[rows], np.diff(self._result.hit_offsets)[rows]
        offsets = np.concatenate([[0], np.cumsum(counts)])
        ids = self._result.hit_ids[np.repeat(first - offsets[:-1], counts) + np.arange(offsets[-1])]
        columns = hit_columns(hits, on_modules=self._has_modules)
        table, valid = self._core.refit(columns, rows_with(ids, columns["hit_id"], "hit_id"), offsets, masses)
        fitted = {name: c for name, c in table.items() if name in FITTED_COLUMNS or name.startswith(FITTED_PREFIXES)}
        kept = {name: column[rows] for name, column in self._result.tracks.items()}
        return kept | only_where(np.array(valid, bool), fitted)

    def find_v0s(self, settings: Mapping[str, Any] | None = None) -> Table:
        """K0s and Lambda candidates, with the columns of v0s.csv. `settings` is such as `{"v0s.max_chi2": 5}`."""
        if others := [key for key in settings or {} if not key.startswith("v0s.")]:
            raise ValueError(f"the V0 finder's settings start with 'v0s.', and '{others[0]}' does not")
        resolved = resolve_settings("default", None, settings)
        tracks, vertices = self._all_tracks(), self._all_vertices()
        v0s, messages = self._core.find_v0s(tracks, vertices, resolved)
        for message in messages:
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        ids = {name: self._result.tracks["track_id"][v0s[name]] for name in ("positive_id", "negative_id")}
        return v0s | ids | {"vertex_id": np.append(self._vertex_ids(), -1)[v0s["vertex_id"]]}

    def _propagate(self, particles: Any, *target: ArrayLike) -> Table:
        numbers = [np.atleast_1d(np.asarray(number, np.float32)) for number in target]
        given, *numbers = _same_rows(records.particle_records(particles), *numbers)
        if np.any(given["mass_covariance"][:, -1] > 0) or np.any(_exists(given) & (given["charge"] == 0)):
            raise ValueError("only tracks are propagated, not the parents of decays; distance takes those")
        targets = np.column_stack(numbers)
        moved, valid = self._core.propagate(given, targets)
        return only_where(valid & np.isfinite(targets).all(axis=1), records.particle_table(moved))

    def _track_rows(self, tracks: ArrayLike | None) -> NDArray[np.intp]:
        ids = self._result.tracks["track_id"]
        if tracks is None:
            return np.arange(len(ids))
        if np.asarray(tracks).dtype == bool:
            return np.asarray(np.arange(len(ids))[np.asarray(tracks)])
        return rows_with(tracks, ids, "track_id")

    def _selected(self, tracks: ArrayLike | None) -> Table:
        rows = self._track_rows(tracks)
        return {name: column[rows] for name, column in self._result.tracks.items()}

    def _vertex_ids(self) -> NDArray[Any]:
        return self._result.vertices["vertex_id"] if self._result.vertices else np.zeros(0, np.int64)

    def _vertex_rows(self, ids: ArrayLike) -> NDArray[np.intp]:
        """The id -1, which is no vertex, has the row -1."""
        return rows_with(ids, np.append(-1, self._vertex_ids()), "vertex_id") - 1

    def _all_vertices(self) -> Records:
        return records.vertex_records(self._result.vertices or {"x": [], "y": [], "z": []})

    def _all_tracks(self) -> Records:
        table = self._result.tracks
        tracks = records.track_records(table)
        tracks["vertex"] = self._vertex_rows(table["vertex_id"])
        tracks["quality"] = np.argmax(table["quality"].astype(str)[:, None] == QUALITIES, axis=1)
        return tracks

    def _vertices(self, given: Any) -> Records:
        if _is_table(given):
            return records.vertex_records(given)
        rows, known = self._vertex_rows(given), self._all_vertices()
        vertices = np.zeros(len(rows), records.VERTEX)
        vertices["x"] = np.nan
        vertices[rows >= 0] = known[rows[rows >= 0]]
        return vertices
