"""Layout studies: how well a detector tracks, by simulation and from the Kalman covariance."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._detector import DetectorLike, to_geometry
from ._tables import PathLike, Table
from ._tracker import resolve_settings


@dataclass(repr=False)
class Study:
    """The tables of a study's folder, and its page. It prints its summary."""

    summary: Table
    """For each layout and pT, over the whole range of eta."""
    performance: Table
    """For each layout, pT and bin of eta."""
    acceptance: Table
    """For each layout, in narrow bins of eta."""
    html: str
    text: str
    warnings: list[str]

    def __repr__(self) -> str:
        return self.text


def study(
    detectors: DetectorLike | Sequence[DetectorLike],
    output: PathLike | None = None,
    *,
    scan: Mapping[str, Iterable[float | str]] | None = None,
    analytic: bool = False,
    species: str | None = None,
    pt: ArrayLike | None = None,
    eta: float | tuple[float, float] | None = None,
    eta_bins: int | None = None,
    probes: int | None = None,
    min_layers: int | None = None,
    preset: str = "default",
    config: PathLike | None = None,
    settings: Mapping[str, object] | None = None,
    threads: int = 1,
    **simulation: float,
) -> Study:
    """Study one detector or several as `trellis study` does, and write its folder if `output` is given.

    `scan` has the values to try for each key, as in `{"layers.0.radius": [15, 20], "bz": ["0.5x", "1x"]}`. `eta` is the
    largest |eta|, or a signed pair. `preset`, `config`, `settings` and `threads` are as for a `Tracker`. The other
    keywords are the command's options, such as `seed`, `dn_deta` and `pile_up`, and have their defaults.
    """
    listed = [detectors] if isinstance(detectors, str | os.PathLike | dict) else detectors
    scans = {
        key: values.split(",") if isinstance(values, str) else [str(value) for value in values]
        for key, values in (scan or {}).items()
    }
    options = {
        "species": species,
        "pt": None if pt is None else np.ravel(pt).tolist(),
        "eta": eta if eta is None or np.ndim(eta) else (np.negative(eta), eta),
        "eta_bins": eta_bins,
        "probes": 0 if analytic else probes,
        "min_layers": min_layers,
        "threads": threads,
    }
    given = {name: value for name, value in options.items() if value is not None} | simulation
    tracker = resolve_settings(preset, config, settings)
    found = Study(**_core.study([to_geometry(detector) for detector in listed], scans, tracker, output, given))
    for message in found.warnings:
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return found
