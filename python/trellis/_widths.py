"""The extension is built once for each width of vector instructions. This chooses one."""

import importlib.util
import os
import sys
from types import ModuleType

from . import _processor

WIDTHS = ("avx512", "avx2", "baseline")  # the fastest first


def _file_of(width: str) -> str | None:
    spec = importlib.util.find_spec(f"{__package__}._core_{width}")
    return spec.origin if spec else None


def vector_width() -> str:
    """The instructions that the tracker uses: "avx512", "avx2" or "baseline"."""
    return _CHOSEN


def _choose() -> str:
    built = [width for width in WIDTHS if _file_of(width)]
    usable = [width for width in built if _processor.runs(width)]
    if not usable:
        raise ImportError(f"trellis was built for {', '.join(built) or 'no width'}, which this processor cannot run")
    wanted = os.environ.get("TRELLIS_VECTOR_WIDTH") or usable[0]
    if wanted not in usable:
        raise ImportError(f"TRELLIS_VECTOR_WIDTH is '{wanted}', but here it can only be {', '.join(usable)}")
    return wanted


def load_as(name: str) -> ModuleType:
    """Import the chosen build under a name that is the same on every machine."""
    spec = importlib.util.spec_from_file_location(name, _file_of(_CHOSEN))
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


_CHOSEN = _choose()
