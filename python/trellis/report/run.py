"""A result with its sample, and the selections that the pictures share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .._sample import Sample
from .._scoring import TRACK_COLUMNS, Matching, match, score
from .._tables import Table, columns_of
from .._tracker import Result


def select(table: Table, rows: ArrayLike) -> Table:
    return {name: np.asarray(column)[np.asarray(rows)] for name, column in table.items()}


@dataclass
class Run:
    """One curve of each picture. `min_pt` and `max_eta` are those of `trellis.score`."""

    label: str
    sample: Sample
    result: Result
    min_pt: float | None = None
    max_eta: float | None = None

    def __post_init__(self) -> None:
        columns_of(self.result.tracks, "tracks", TRACK_COLUMNS)

    @property
    def has_truth(self) -> bool:
        return self.sample.particles is not None

    @cached_property
    def figures(self) -> dict[str, float]:
        if not self.has_truth:
            return {"hits": len(self.sample.hits["x"]), "tracks": len(self.result.tracks["pt"])}
        return score(self.sample, self.result, min_pt=self.min_pt, max_eta=self.max_eta)

    @cached_property
    def matching(self) -> Matching:
        return match(self.sample, self.result)

    def in_range(self, table: Table, but: str = "") -> Table:
        """The rows within the scored range. A curve against pT or eta drops the cut on it."""
        stiff = (table["pt"] > self.figures["min_pt"]) | (but == "pt")
        central = (np.abs(table["eta"]) < self.figures["max_eta"]) | (but == "eta")
        return select(table, stiff & central)

    @cached_property
    def primaries(self) -> Table:
        """The findable ones, with their labels."""
        particles = {**(self.sample.particles or {}), **self.matching.particles}
        return select(particles, particles["findable"] & (particles["primary"] == 1))

    @cached_property
    def labelled_tracks(self) -> Table:
        return {**self.result.tracks, **self.matching.tracks}

    @cached_property
    def residuals(self) -> Table:
        """For the perfect tracks in range: the true `pt`, the misses, and the errors that the tracker gave."""
        truth = self.in_range(self.primaries)
        truth = select(truth, truth["perfect_track"] >= 0)
        tracks = select(self.result.tracks, truth["perfect_track"])
        return {
            "pt": truth["pt"],
            "relative_pt": tracks["pt"] / truth["pt"] - 1,
            "qopt": tracks["q"] / tracks["pt"] - truth["q"] / truth["pt"],
            "d0": tracks["d0"] - truth["d0"],
            "z0": tracks["z0"] - truth["z0"],
            **{name: column for name, column in tracks.items() if name.startswith("sigma_")},
        }
