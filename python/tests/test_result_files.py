from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import trellis
from trellis import Result, Sample


@pytest.fixture(scope="module")
def full(small: Sample) -> Result:
    settings = {"output.covariances": True, "output.v0s": True, "v0s.mass_window": 10}
    return trellis.reconstruct(small.hits, "its2", settings=settings)


@pytest.mark.parametrize(
    ("write", "name"), [(trellis.write_result, "r"), (trellis.write_parquet, "r"), (trellis.write_root, "r.root")]
)
def test_what_is_written_reads_back(full: Result, write: Callable[..., None], name: str, tmp_path: Path) -> None:
    write(full, tmp_path / name)
    read = trellis.read_result(tmp_path / name)
    np.testing.assert_equal((read.hit_ids, read.hit_offsets), (full.hit_ids, full.hit_offsets))
    assert read.summary["settings"] == full.summary["settings"]
    for table in ("tracks", "vertices", "seed_vertices", "v0s"):
        written, found = getattr(full, table), getattr(read, table)
        np.testing.assert_equal({key: column.astype(written[key].dtype) for key, column in found.items()}, written)
        assert found.keys() == written.keys()

    write(Result(full.tracks, full.hit_ids, full.hit_offsets), tmp_path / name)
    assert trellis.read_result(tmp_path / name).vertices is None


def test_a_sample_is_not_written_over(full: Result, small: Sample, tmp_path: Path) -> None:
    trellis.write_sample(small, tmp_path / "sample")
    with pytest.raises(trellis.OutputError, match="holds a sample"):
        trellis.write_result(full, tmp_path / "sample")


def test_a_result_prints_as_its_counts(full: Result) -> None:
    assert repr(full).startswith(f"<trellis.Result of {len(full.tracks['pt'])} tracks, 1 vertices")


def test_the_beam_estimate_is_returned(sample: Sample) -> None:
    stale = sample.detector | {"beam": sample.detector["beam"] | {"x": 1.0}}
    summary = trellis.reconstruct(sample.hits, stale, settings={"input.estimate_beam": True}).summary
    assert summary["beam"]["x"] == pytest.approx(sample.detector["beam"]["x"], abs=0.02)
    assert summary["beam_estimate"]["converged"]
