"""A detector is the content of a detector.json, as a dict. It may also have the tables `modules` and `hot_pixels`."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any

from . import _core
from ._tables import PathLike, digit_columns, module_columns

DetectorLike = PathLike | dict[str, Any]
MAP_KEYS = ("field_map", "material_map")


def detectors() -> list[str]:
    """The names of the built-in detectors."""
    return [geometry.name for geometry in _core.built_in_detectors()]


def detector(name_or_path: PathLike, *, depths: bool = False, modules: bool = False) -> dict[str, Any]:
    """A built-in detector, or the one in a detector.json or a sample folder, as a dict that may be edited.

    With `depths`, a layer has `depth_inward` and `depth_outward` in place of the bounds on either side of its `radius`
    or `z`, so that changing that one number moves it. A folder's modules are always there, and with `modules` also
    those of a built-in detector that knows them.
    """
    geometry = _core.load_detector_with_modules(os.fspath(name_or_path)) if modules else to_geometry(name_or_path)
    return from_geometry(geometry, name_or_path, depths)


def _map_paths(source: DetectorLike) -> dict[str, str]:
    """Absolute ones, which hold wherever the dict is used."""
    if not isinstance(source, dict):
        file = Path(source, "detector.json") if Path(source).is_dir() else Path(source)
        source = _core.map_files_of(file) if file.exists() else {}
    paths = {key: source[key] for key in MAP_KEYS if isinstance(source.get(key), str | os.PathLike)}
    return {key: str(Path(path).absolute()) for key, path in paths.items()}


def from_geometry(geometry: _core.Geometry, source: DetectorLike, depths: bool = False) -> dict[str, Any]:
    """A geometry holds its maps but not their paths, so those come from the source that it was read from."""
    numbers: dict[str, Any] = json.loads(geometry.to_json(depths))
    if numbers.keys() & MAP_KEYS:
        numbers |= _map_paths(source)
    return numbers | ({"modules": _core.module_table(geometry)} if geometry.has_modules else {})


def to_geometry(given: DetectorLike) -> _core.Geometry:
    if not isinstance(given, dict):
        return _core.load_detector(os.fspath(given))
    numbers = given | _map_paths(given)
    modules, hot_pixels = numbers.pop("modules", None), numbers.pop("hot_pixels", None)
    # By way of a file, a dict gets the checks and messages of the one reader.
    with tempfile.TemporaryDirectory() as folder:
        file, module_file = Path(folder, "detector.json"), Path(folder, "modules.csv")
        file.write_text(json.dumps(numbers, default=float))
        if modules is not None:
            _core.write_modules(module_file, module_columns(modules))
        try:
            geometry = _core.load_detector(str(file))
        except _core.InputError as error:
            message = str(error).replace(str(file), "detector")
            # A table's rows count from 0, and the file's first is on line 2.
            line = re.escape(str(module_file)) + r":(\d+)"
            raise _core.InputError(re.sub(line, lambda found: f"modules, row {int(found[1]) - 2}", message)) from None
    if hot_pixels is not None:
        _core.mask_pixels(geometry, digit_columns(hot_pixels, "hot pixels"))
    return geometry
