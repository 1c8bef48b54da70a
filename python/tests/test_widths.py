import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import trellis
from trellis import Result

FLAGS_OF = {"avx512": {"avx512vl", "avx512dq", "avx512bw"}, "avx2": {"avx2", "fma"}, "baseline": set()}
RUN = """
import json, sys, trellis
sample = trellis.read_sample(sys.argv[1])
tracks = trellis.reconstruct(sample.hits, sample.detector).tracks
print(json.dumps([trellis.vector_width(), trellis._core.__file__, len(tracks["pt"]), tracks["chi2"].tolist()]))
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the processor's flags come from /proc/cpuinfo")


def usable_widths() -> list[str]:
    flags = set(Path("/proc/cpuinfo").read_text().split())
    return [name for name in FLAGS_OF if FLAGS_OF[name] <= flags and importlib.util.find_spec(f"trellis._core_{name}")]


def run_with(width: str, folder: Path) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"TRELLIS_VECTOR_WIDTH": width}
    return subprocess.run([sys.executable, "-c", RUN, folder], env=environment, capture_output=True, text=True)


def test_the_widest_that_the_processor_runs_is_chosen(folder: Path) -> None:
    assert json.loads(run_with("", folder).stdout)[0] == usable_widths()[0]


def test_each_width_is_its_own_code_and_finds_the_tracks(folder: Path, result: Result) -> None:
    fits = {}
    for width in usable_widths():
        chosen, file, tracks, fits[width] = json.loads(run_with(width, folder).stdout)
        assert chosen == width
        assert f"_core_{width}." in file
        assert tracks == pytest.approx(len(result.tracks["pt"]), rel=0.002)
    if {"baseline", "avx2"} <= fits.keys():
        assert fits["baseline"] != fits["avx2"]  # fused multiply-adds round differently


def test_a_width_that_cannot_run_is_refused(folder: Path) -> None:
    assert "ImportError: TRELLIS_VECTOR_WIDTH is 'mmx'" in run_with("mmx", folder).stderr


def test_a_width_that_the_processor_lacks_is_passed_over(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("TRELLIS_VECTOR_WIDTH", raising=False)
    monkeypatch.setattr(trellis._widths, "_file_of", lambda width: width)
    monkeypatch.setattr(trellis._processor, "runs", lambda width: width != "avx512")
    assert trellis._widths._choose() == "avx2"
    monkeypatch.setattr(trellis._processor, "runs", lambda width: False)
    with pytest.raises(ImportError, match="this processor cannot run"):
        trellis._widths._choose()
