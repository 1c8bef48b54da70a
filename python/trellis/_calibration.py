"""Calibrations: measured from samples, and read from their folders."""

import json
import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from . import _core
from ._files import read_table
from ._sample import Sample, write_sample
from ._tables import PathLike, Table
from ._tracker import resolve_settings


@dataclass(frozen=True)
class Calibration:
    """The files of a calibration folder. It serves as the path of that folder, and prints its summary.

    A tracker reads the folder, so the tables are only for looking at. To change a calibration, edit its files.
    """

    folder: Path
    beam: dict[str, float]
    layers: list[dict[str, float]]
    alignment: Table
    hot_pixels: Table
    silent_modules: Table
    groups: Table
    residual_histograms: Table
    summary: dict[str, Any]

    def __fspath__(self) -> str:
        return os.fspath(self.folder)

    def __str__(self) -> str:
        return str(self.summary.get("text", self.folder))


def read_calibration(folder: PathLike) -> Calibration:
    """Read a calibration folder. The tables and the summary that only describe it are empty if they are not there."""
    folder = Path(folder)
    head, alignment, hot_pixels, silent_modules = _core.read_calibration(folder)
    for table in (alignment, hot_pixels, silent_modules):
        for column in table.values():
            column.flags.writeable = False
    summary = folder / "summary.json"
    return Calibration(
        folder=folder,
        **json.loads(head),
        alignment=alignment,
        hot_pixels=hot_pixels,
        silent_modules=silent_modules,
        groups=read_table(folder, "groups") or {},
        residual_histograms=read_table(folder, "residual_histograms") or {},
        summary=json.loads(summary.read_text(encoding="utf-8")) if summary.exists() else {},
    )


def calibrate(
    samples: Sample | PathLike | Sequence[Sample | PathLike],
    folder: PathLike,
    *,
    uncertainty: float | None = None,
    min_pt: float | None = None,
    most_tracks: int | None = None,
    preset: str = "default",
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    threads: int = 1,
) -> Calibration:
    """Calibrate a detector on samples, or their folders, and write the calibration's folder, as the command does.

    The first three keywords are its options of those names, and the others are as for a `Tracker`.
    """
    resolved = resolve_settings(preset, config, settings)
    with tempfile.TemporaryDirectory() as scratch:
        folders = []
        for index, sample in enumerate([samples] if isinstance(samples, Sample | str | os.PathLike) else samples):
            if isinstance(sample, Sample):
                folders.append(os.path.join(scratch, f"sample-{index}"))
                write_sample(sample, folders[-1])
            else:
                folders.append(os.fspath(sample))
        program = f"trellis {version('trellis')} (Python)"
        _core.calibrate(folders, folder, program, resolved, uncertainty, min_pt, most_tracks, threads)
    calibration = read_calibration(folder)
    for message in calibration.summary["warnings"]:
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return calibration
