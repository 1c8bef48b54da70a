import dataclasses
from pathlib import Path

import awkward
import numpy as np
import pandas
import pytest
import uproot

import trellis
from trellis import Result, Sample


def test_a_simulated_sample_survives_writing(tmp_path: Path) -> None:
    sample = trellis.simulate("cms-phase1", seed=3, events=2, pile_up=4, noise=1)
    assert len(sample.vertices["z"]) == 8
    trellis.write_sample(sample, tmp_path / "sample")
    read = trellis.read_sample(tmp_path / "sample")
    assert read.detector == trellis.detector("cms-phase1")
    np.testing.assert_equal(read.hits, sample.hits)
    assert trellis.read_sample(tmp_path / "sample", truth=False).particles is None
    with pytest.raises(trellis.OutputError):
        trellis.write_sample(sample, tmp_path / "sample")


def test_a_detector_keeps_the_paths_of_its_maps(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    corners = [f"{r},{z}" for r in (0, 500) for z in (-900, 900)]
    Path("b.csv").write_text("r,z,br,bz\n" + "".join(f"{corner},0,0.4\n" for corner in corners))
    Path("m.csv").write_text("r,z,x0_per_mm,g_per_cm3\n" + "".join(f"{corner},1e-5,1e-4\n" for corner in corners))
    mapped = trellis.detector("its2") | {"field_map": "b.csv", "material_map": Path("m.csv")}
    made = trellis.simulate(mapped, material_map=False)
    trellis.write_sample(made, "sample")
    text = Path("sample/detector.json").read_text()
    Path("sample/detector.json").write_text(text.replace("field_map.csv", "../b.csv"))
    Path("sample/field_map.csv").unlink()
    read = trellis.read_sample("sample")
    detectors = made.detector, read.detector, trellis.detector("sample"), trellis.simulate("sample").detector

    monkeypatch.chdir(tmp_path.parent)
    for detector in detectors:
        assert Path(detector["field_map"]).samefile(tmp_path / "b.csv")
        assert Path(detector["material_map"]).exists()
    figures = trellis.score(read, trellis.reconstruct(read.hits, read.detector))
    assert figures["efficiency"] > 0.9
    assert figures["bias_pt"] < 0.02  # with `bz` in place of the map, it is 0.25


def test_bad_simulation_settings_are_named() -> None:
    with pytest.raises(TypeError, match="pileup"):
        trellis.simulate("its2", pileup=3)
    with pytest.raises(TypeError, match="events"):
        trellis.simulate("its2", events=1.5)
    with pytest.raises(ValueError, match="efficiency"):
        trellis.simulate("its2", efficiency=99)


def test_labels_add_up_to_the_score(sample: Sample, result: Result) -> None:
    matching, figures = trellis.match(sample, result), trellis.score(sample, result, min_pt=0.5)
    particles = pandas.DataFrame(sample.particles | matching.particles)
    findable = particles.query("primary and findable and pt > 0.5 and abs(eta) < 1")
    assert findable["found"].mean() == pytest.approx(figures["efficiency"])
    assert (findable["perfect_track"] >= 0).mean() == pytest.approx(figures["perfect"])
    assert 1 - matching.tracks["matches"].mean() == pytest.approx(figures["stray"])


def test_what_cannot_be_scored_is_refused(sample: Sample, small: Sample, result: Result) -> None:
    with pytest.raises(ValueError, match="no truth"):
        trellis.score(Sample(sample.detector, sample.hits), result)
    with pytest.raises(ValueError, match="not in the sample"):
        trellis.score(small, result)
    with pytest.raises(ValueError, match="hit_offsets"):
        trellis.score(sample, dataclasses.replace(result, hit_offsets=result.hit_offsets + 1))


def test_results_as_parquet(result: Result, tmp_path: Path) -> None:
    trellis.write_parquet(result, tmp_path)
    tracks = pandas.read_parquet(tmp_path / "tracks.parquet")
    np.testing.assert_array_equal(tracks["pt"], result.tracks["pt"])
    np.testing.assert_array_equal(tracks["hit_ids"][5], result.hits_of(5))
    np.testing.assert_array_equal(pandas.read_parquet(tmp_path / "vertices.parquet")["z"], result.vertices["z"])


def test_results_as_root_trees(result: Result, tmp_path: Path) -> None:
    trellis.write_root(result, tmp_path / "result.root")
    with uproot.open(tmp_path / "result.root") as file:
        assert file["tracks"].classname == "TTree"
        tracks = file["tracks"].arrays()
        np.testing.assert_array_equal(awkward.flatten(tracks["hit_ids"]), result.hit_ids)
        np.testing.assert_array_equal(tracks["quality"] == 3, result.tracks["quality"] == "high_purity")
        np.testing.assert_array_equal(file["vertices"]["t_min"].array(), result.vertices["t_min"])


def test_hits_from_parquet_and_root(small: Sample, tmp_path: Path) -> None:
    pandas.DataFrame(small.hits).to_parquet(tmp_path / "hits.parquet")
    with uproot.recreate(tmp_path / "hits.root") as file:
        file.mktree("clusters", {name: column.dtype for name, column in small.hits.items()}).extend(small.hits)
    np.testing.assert_equal(trellis.read_hits(tmp_path / "hits.parquet"), small.hits)
    np.testing.assert_equal(trellis.read_hits(tmp_path / "hits.root", "clusters"), small.hits)


def test_a_failed_write_keeps_the_earlier_file(result: Result, tmp_path: Path) -> None:
    trellis.write_parquet(result, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    broken = dataclasses.replace(result, tracks={}, vertices={"x": np.zeros(1), "y": np.zeros(2)})
    with pytest.raises(ValueError, match="length"):
        trellis.write_parquet(broken, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_with_depths_a_radius_alone_moves_a_barrel() -> None:
    detector = trellis.detector("its2", depths=True)
    detector["layers"][3]["radius"] = 150
    sample = trellis.simulate(detector)
    assert sample.detector["layers"][3]["r_min"] == pytest.approx(150 - 2.61)
    radii = np.hypot(sample.hits["x"], sample.hits["y"])[sample.hits["layer"] == 3]
    assert radii.mean() == pytest.approx(150, abs=3)

    detector = trellis.detector("its2")
    detector["layers"][3]["radius"] = 150
    with pytest.raises(trellis.InputError, match="radius 150 lies beyond r_min"):
        trellis.simulate(detector)


def test_a_tilted_beam_and_passive_shapes_survive_writing(tmp_path: Path) -> None:
    detector = trellis.detector("epic-svt")
    detector["beam"] |= {"z": 60, "slope_x": 0.0125}
    detector["passive"] += [
        {"kind": "disk", "z": 140, "r_min": 36, "r_max": 120, "x_over_x0": 0.01},
        {"kind": "cone", "z_min": 140, "z_max": 250, "r_at_z_min": 120, "r_at_z_max": 250, "x_over_x0": 0.02},
    ]
    trellis.write_sample(trellis.simulate(detector), tmp_path / "sample")
    assert trellis.read_sample(tmp_path / "sample").detector == detector


def test_a_gun_takes_a_pdg_code() -> None:
    assert trellis.simulate("its2", gun=-13).particles["pdg"].tolist() == [-13]
