"""A result with its sample, and the selections that the pictures share."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .._sample import Sample
from .._scoring import FINDABLE_LAYERS, TRACK_COLUMNS, Matching, match, sample_for, score
from .._tables import Table, columns_of
from .._tracker import Result


def select(table: Table, rows: ArrayLike) -> Table:
    return {name: np.asarray(column)[np.asarray(rows)] for name, column in table.items()}


@dataclass
class Run:
    """One curve of each picture. The range and `min_layers` are those of `trellis.score`."""

    label: str
    sample: Sample
    result: Result
    min_pt: float | None = None
    max_eta: float | None = None
    min_eta: float | None = None
    min_layers: int = FINDABLE_LAYERS

    def __post_init__(self) -> None:
        columns_of(self.result.tracks, "tracks", TRACK_COLUMNS)
        self.sample = sample_for(self.sample, self.result)
        self.result = replace(self.result, clusters=None)  # the sample has them now

    @property
    def has_truth(self) -> bool:
        return self.sample.particles is not None

    @cached_property
    def figures(self) -> dict[str, float]:
        if not self.has_truth:
            return {"hits": len(self.sample.hits["x"]), "tracks": len(self.result.tracks["pt"])}
        return score(
            self.sample,
            self.result,
            min_pt=self.min_pt,
            max_eta=self.max_eta,
            min_eta=self.min_eta,
            min_layers=self.min_layers,
        )

    @cached_property
    def matching(self) -> Matching:
        return match(self.sample, self.result, min_layers=self.min_layers)

    def in_range(self, table: Table, but: str = "") -> Table:
        """The rows within the scored range. A curve against pT or eta drops the cut on it."""
        stiff = (table["pt"] > self.figures["min_pt"]) | (but == "pt")
        central = ((self.figures["min_eta"] < table["eta"]) & (table["eta"] < self.figures["max_eta"])) | (but == "eta")
        return select(table, stiff & central)

    @cached_property
    def all_primaries(self) -> Table:
        """The charged ones, with their labels."""
        particles = {**(self.sample.particles or {}), **self.matching.particles}
        return select(particles, ((particles["q"] != 0) | particles["findable"]) & (particles["primary"] == 1))

    @cached_property
    def primaries(self) -> Table:
        """The findable ones."""
        return select(self.all_primaries, self.all_primaries["findable"])

    @cached_property
    def labelled_tracks(self) -> Table:
        return {**self.result.tracks, **self.matching.tracks}

    @cached_property
    def residuals(self) -> Table:
        """For the perfect tracks in range: the true `pt` and `eta`, the misses, and the tracker's errors."""
        return self.residuals_of(self.in_range(self.primaries))

    def residuals_of(self, truth: Table) -> Table:
        """The same for some of the primaries. Without a field, those of pT are NaN."""
        truth = select(truth, truth["perfect_track"] >= 0)
        tracks = select(self.result.tracks, truth["perfect_track"])
        pt = tracks["pt"] * (np.nan if np.isnan(self.figures["bias_pt"]) else 1)
        return {
            "pt": truth["pt"],
            "eta": truth["eta"],
            "relative_pt": pt / truth["pt"] - 1,
            "qopt": tracks["q"] / pt - truth["q"] / truth["pt"],
            "d0": tracks["d0"] - truth["d0"],
            "z0": tracks["z0"] - truth["z0"],
            **{name: column for name, column in tracks.items() if name.startswith("sigma_")},
        }
