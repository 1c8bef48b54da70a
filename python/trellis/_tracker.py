"""Reconstruction and its settings."""

import json
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._detector import DetectorLike, to_geometry
from ._tables import PathLike, Table, digit_columns, hit_columns

QUALITIES = np.array(["duplicate", "loose", "tight", "high_purity"])
OTHER_TABLES = ("vertices", "seed_vertices", "clusters", "residuals", "v0s")


class Clusters(Table):
    """Hits that were made from digits. Their ids mean nothing to the sample, so a result keeps them."""


@dataclass(repr=False)
class Result:
    """The tables of a result folder. Track i holds `hit_ids[hit_offsets[i] : hit_offsets[i + 1]]`, inside out."""

    tracks: Table
    hit_ids: NDArray[np.uint64]
    hit_offsets: NDArray[np.int64]
    vertices: Table | None = None
    seed_vertices: Table | None = None
    summary: dict[str, Any] = field(default_factory=dict)
    clusters: Table | None = None
    """For a result from digits, the hits that `hit_ids` names."""
    residuals: Table | None = None
    """With the setting `output.residuals`, the unbiased residuals of each of `hit_ids`."""
    v0s: Table | None = None
    """With the setting `output.v0s`, the K0s and Lambda candidates."""

    def __repr__(self) -> str:
        counts = (f"{len(next(iter(table.values()), ()))} {name}" for name, table in tables_of(self).items())
        return f"<trellis.Result of {', '.join(counts)}>"

    def hits_of(self, track: int) -> NDArray[np.uint64]:
        """The hit ids of the track in that row."""
        return self.hit_ids[self.hit_offsets[:-1][track] : self.hit_offsets[1:][track]]


def tables_of(result: Result) -> dict[str, Table]:
    """Those that it has, by the names of their files."""
    return {name: table for name in ("tracks", *OTHER_TABLES) if (table := getattr(result, name)) is not None}


def _as_text(value: Any) -> str:
    is_list = isinstance(value, Iterable) and not isinstance(value, str)
    return ",".join(map(str, value)) if is_list else str(value)


def resolve_settings(preset: str, config: PathLike | None, changes: Mapping[str, Any] | None) -> _core.Settings:
    assignments = [(key, _as_text(value)) for key, value in (changes or {}).items()]
    return _core.Settings(preset, config, sorted(assignments, key=lambda pair: pair[0] != "passes"))


def settings(preset: str = "default", config: PathLike | None = None) -> dict[str, Any]:
    """Every setting of a preset by its key, after the changes in a TOML file. `passes` is the number of passes."""
    values = json.loads(resolve_settings(preset, config, None).to_json())
    passes = {key.split(".")[1] for key in values if key.startswith("passes.")}
    return {"passes": len(passes), **values}


class Tracker:
    """Reconstructs one input after another and keeps its working memory between them.

    `detector` is a built-in name, the path of a detector.json, or its content as a dict. The settings start from
    `preset`, and are changed by the TOML file `config` and then by `settings`, such as `{"fit.mass": 0.106}`.
    `calibration` is a folder that `calibrate` wrote, or what it returned.
    """

    def __init__(
        self,
        detector: DetectorLike,
        *,
        preset: str = "default",
        config: PathLike | None = None,
        settings: Mapping[str, Any] | None = None,
        threads: int = 1,
        calibration: PathLike | None = None,
    ) -> None:
        resolved = resolve_settings(preset, config, settings)
        self._settings = resolved.to_json()
        geometry = to_geometry(detector)
        self._has_modules = geometry.has_modules
        self._tracker = _core.Tracker(geometry, resolved, threads, calibration)

    def cluster(self, digits: Any) -> Table:
        """Make hits for `reconstruct` from digits in any order, less the detector's `hot_pixels`.

        `digits` has the columns `module_id`, `col` and `row`, and optionally `rof` and `charge`.
        """
        hits, messages = self._tracker.cluster(digit_columns(digits))
        for message in messages:
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return Clusters(hits)

    def reconstruct(self, hits: Any) -> Result:
        """Find tracks and vertices, without holding the GIL. Calls on one tracker take turns.

        `hits` is a dict of arrays, a pandas frame or a structured array with the columns `layer`, `x`, `y` and `z`, and
        optionally `hit_id`, `rof`, `alpha`, `stereo`, `sigma_u` and `sigma_v`. If the detector has modules, `module_id`
        may replace `layer`, and with it `u` and `v` may replace the position.
        """
        outcome = self._tracker.run(hit_columns(hits, on_modules=self._has_modules))
        result = Result(*outcome[:-3], residuals=outcome[-3], v0s=outcome[-2])
        result.clusters = dict(hits) if isinstance(hits, Clusters) else None
        result.tracks["quality"] = QUALITIES[result.tracks["quality"]]
        result.summary |= {"settings": json.loads(self._settings)} | json.loads(outcome[-1])
        for message in result.summary["warnings"]:
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return result


def cluster(digits: Any, detector: DetectorLike, *, calibration: PathLike | None = None) -> Table:
    """Make hits from digits, as `Tracker.cluster` does."""
    return Tracker(detector, calibration=calibration).cluster(digits)


def reconstruct(
    hits: Any,
    detector: DetectorLike,
    *,
    preset: str = "default",
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    threads: int = 1,
    calibration: PathLike | None = None,
) -> Result:
    """Find the tracks and vertices of one input. `Tracker` describes the arguments."""
    tracker = Tracker(
        detector, preset=preset, config=config, settings=settings, threads=threads, calibration=calibration
    )
    return tracker.reconstruct(hits)
