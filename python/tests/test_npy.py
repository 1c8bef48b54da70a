import json
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import trellis
from trellis import Sample
from trellis.report.__main__ import main as report

pytestmark = pytest.mark.skipif("TRELLIS_COMMAND" not in os.environ, reason="TRELLIS_COMMAND does not name the command")


def command(*arguments: str | Path) -> bytes:
    return subprocess.check_output([os.environ["TRELLIS_COMMAND"], *arguments])


@pytest.fixture(scope="module")
def results(folder: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    results = tmp_path_factory.mktemp("results")
    for form in ("csv", "npy"):
        command("reco", folder, "-o", results / form, "--format", form, "--set", "output.covariances=true")
    return results


@pytest.fixture
def copy(results: Path, tmp_path: Path) -> Path:
    return shutil.copytree(results / "npy", tmp_path / "npy")


def test_both_formats_read_alike(results: Path, sample: Sample) -> None:
    text, arrays = trellis.read_result(results / "csv"), trellis.read_result(results / "npy")
    for table in ("tracks", "vertices", "seed_vertices"):
        assert list(getattr(arrays, table)) == list(getattr(text, table))
        for name, column in getattr(arrays, table).items():
            np.testing.assert_array_equal(column, getattr(text, table)[name].astype(column.dtype), name)
    np.testing.assert_array_equal(arrays.hit_ids, text.hit_ids)
    np.testing.assert_array_equal(arrays.hit_offsets, text.hit_offsets)
    assert trellis.score(sample, arrays) == pytest.approx(trellis.score(sample, text), rel=1e-4, nan_ok=True)


def test_the_report_reads_arrays(results: Path, folder: Path, tmp_path: Path) -> None:
    report([str(folder), str(results / "npy"), "-o", str(tmp_path / "report.html")])
    assert f"{len(np.load(results / 'npy' / 'tracks.npy'))}" in (tmp_path / "report.html").read_text().replace(",", "")


def test_a_selection_that_numpy_saved_keeps_its_hits(copy: Path, folder: Path) -> None:
    whole, tracks = trellis.read_result(copy), np.load(copy / "tracks.npy")
    np.save(copy / "tracks.npy", tracks[::-2])
    np.testing.assert_array_equal(trellis.read_result(copy).hits_of(1), whole.hits_of(len(tracks) - 3))
    assert json.loads(command("score", folder, copy, "--json"))["tracks"] == len(tracks[::2])
    np.save(copy / "tracks.npy", tracks[:0])
    assert trellis.read_result(copy).hit_offsets.tolist() == [0]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("tracks.npy", lambda file: file.write_bytes(file.read_bytes()[:-1]), "tracks.npy: is missing, truncated"),
        ("tracks.npy", lambda file: file.write_bytes(b""), "tracks.npy: is missing, truncated"),
        ("tracks.npy", lambda file: np.save(file, np.array([{}])), "not a NumPy file of numbers"),
        ("vertices.npy", lambda file: np.save(file, np.zeros(3)), "vertices.npy: is not a table"),
        ("hit_ids.npy", lambda file: np.save(file, np.load(file)[:-1]), "beyond the end of hit_ids.npy"),
        ("hit_ids.npy", lambda file: np.save(file, np.load(file).astype(float)), "not an array of uint64"),
        ("hit_ids.npy", Path.unlink, "hit_ids.npy: is missing"),
        ("tracks.csv", Path.touch, "has both tracks.csv and tracks.npy"),
    ],
)
def test_a_damaged_array_is_refused(copy: Path, name: str, damage: Callable[[Path], None], message: str) -> None:
    damage(copy / name)
    with pytest.raises(trellis.InputError, match=message):
        trellis.read_result(copy)


def test_a_table_with_a_column_left_out_scores_alike(folder: Path, results: Path, copy: Path) -> None:
    tracks = np.load(copy / "tracks.npy")
    np.save(copy / "tracks.npy", tracks[[name for name in tracks.dtype.names if name != "mass"]])
    assert command("score", folder, copy) == command("score", folder, results / "npy")
