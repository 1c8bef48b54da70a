import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import trellis


@pytest.fixture(scope="module")
def raw() -> trellis.Sample:
    return trellis.simulate("its2", events=12, dn_deta=10, digits=True, charge=True)


def same(a: trellis.Table, b: trellis.Table) -> bool:
    return a.keys() == b.keys() and all(np.array_equal(a[name], b[name]) for name in a)


def test_digits_in_any_order_give_the_tracks_of_their_particles(raw: trellis.Sample) -> None:
    hits = trellis.cluster(raw.digits, raw.detector)
    assert same(trellis.cluster({name: column[::-1] for name, column in raw.digits.items()}, raw.detector), hits)
    result = trellis.reconstruct(hits, raw.detector)
    assert trellis.score(trellis.with_clusters(raw, hits), result)["perfect"] > 0.97
    assert trellis.score(raw, replace(result, clusters=hits))["perfect"] > 0.97


def test_a_result_keeps_its_clusters_in_its_folder(raw: trellis.Sample, tmp_path: Path) -> None:
    trellis.write_result(trellis.reconstruct(trellis.cluster(raw.digits, raw.detector), raw.detector), tmp_path / "out")
    assert trellis.score(raw, trellis.read_result(tmp_path / "out"))["perfect"] > 0.97


def test_a_blank_charge_counts_as_none(raw: trellis.Sample) -> None:
    blank = raw.digits | {"charge": np.full(len(raw.digits["col"]), np.nan)}
    binary = {name: column for name, column in raw.digits.items() if name != "charge"}
    assert same(trellis.cluster(blank, raw.detector), trellis.cluster(binary, raw.detector))


def test_a_mask_is_not_dropped_in_silence(raw: trellis.Sample, tmp_path: Path) -> None:
    masked = raw.detector | {"hot_pixels": {"module_id": [5], "col": [7], "row": [9]}}
    with pytest.warns(RuntimeWarning, match="hot_pixels"):
        trellis.write_sample(replace(raw, detector=masked), tmp_path / "masked")


def test_hot_pixels_get_a_warning_until_they_are_masked(raw: trellis.Sample) -> None:
    digits = {"module_id": np.full(20, 5), "rof": np.arange(20), "col": np.full(20, 7), "row": np.full(20, 9)}
    with pytest.warns(RuntimeWarning, match="hot pixel"):
        assert len(trellis.cluster(digits, raw.detector)["x"]) == 20
    masked = raw.detector | {"hot_pixels": {"module_id": [5], "col": [7], "row": [9]}}
    assert len(trellis.cluster(digits, masked)["x"]) == 0


def test_hits_may_come_in_local_coordinates(raw: trellis.Sample) -> None:
    modules = {name: column[raw.hits["module_id"] - 1] for name, column in raw.detector["modules"].items()}
    local = {axis: sum((raw.hits[c] - modules[c]) * modules[axis + c] for c in "xyz") for axis in "uv"}
    hits = local | {name: raw.hits[name] for name in ("hit_id", "module_id", "rof")}
    assert trellis.score(raw, trellis.reconstruct(hits, raw.detector))["perfect"] > 0.97
    with pytest.raises(ValueError, match="lack the column 'layer'"):
        trellis.reconstruct(hits, "its2")


def test_faults_name_their_row(raw: trellis.Sample) -> None:
    with pytest.raises(ValueError, match="row 1: the digit at col 512, row 0 is off module 1"):
        trellis.cluster({"module_id": [1, 1], "col": [0, 512], "row": [0, 0]}, raw.detector)
    with pytest.raises(ValueError, match="row 0: module_id 0 is not among"):
        trellis.cluster({"module_id": [0], "col": [0], "row": [0]}, raw.detector)
    with pytest.raises(ValueError, match="need a detector with modules"):
        trellis.cluster(raw.digits, "its2")
    detector = trellis.detector("its2", modules=True)
    detector["modules"]["half_u"][3] = 0
    with pytest.raises(trellis.InputError, match="modules, row 3: module 4 needs a positive"):
        trellis.Tracker(detector)


def test_a_sample_keeps_its_modules_and_digits(raw: trellis.Sample, tmp_path: Path) -> None:
    trellis.write_sample(raw, tmp_path / "raw")
    read = trellis.read_sample(tmp_path / "raw")
    assert same(read.hits, raw.hits)
    assert same(read.detector["modules"], raw.detector["modules"])
    (tmp_path / "raw" / "hits.csv.gz").unlink()
    assert same(trellis.read_sample(tmp_path / "raw").digits, raw.digits)


@pytest.mark.skipif("TRELLIS_COMMAND" not in os.environ, reason="TRELLIS_COMMAND does not name the command")
@pytest.mark.parametrize("form", ["csv", "npy"])
def test_the_commands_clusters_are_the_packages(raw: trellis.Sample, tmp_path: Path, form: str) -> None:
    trellis.write_sample(raw, tmp_path / "raw")
    command = [os.environ["TRELLIS_COMMAND"], "reco", "raw", "-o", "result", "--format", form]
    subprocess.run(command, cwd=tmp_path, check=True)
    result, hits = trellis.read_result(tmp_path / "result"), trellis.cluster(raw.digits, raw.detector)
    for name, column in result.clusters.items():
        assert column == pytest.approx(hits[name], abs=2e-4)
    assert trellis.score(raw, result)["perfect"] > 0.97
