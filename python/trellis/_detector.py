"""A detector is the content of a detector.json, as a dict."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from . import _core
from ._tables import PathLike

DetectorLike = PathLike | dict[str, Any]


def detectors() -> list[str]:
    """The names of the built-in detectors."""
    return [geometry.name for geometry in _core.built_in_detectors()]


def detector(name_or_path: PathLike, *, depths: bool = False) -> dict[str, Any]:
    """A built-in detector, or the one in a detector.json or a sample folder, as a dict that may be edited.

    With `depths`, a layer has `depth_inward` and `depth_outward` in place of the bounds on either side of its `radius`
    or `z`, so that changing that one number moves it.
    """
    return from_geometry(to_geometry(name_or_path), depths)


def from_geometry(geometry: _core.Geometry, depths: bool = False) -> dict[str, Any]:
    return dict(json.loads(geometry.to_json(depths)))


def to_geometry(given: DetectorLike) -> _core.Geometry:
    if not isinstance(given, dict):
        return _core.load_detector(os.fspath(given))
    # By way of a file, a dict gets the checks and messages of the one reader.
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "detector.json")
        file.write_text(json.dumps(given, default=float))
        try:
            return _core.load_detector(str(file))
        except _core.InputError as error:
            raise _core.InputError(str(error).replace(str(file), "detector")) from None
