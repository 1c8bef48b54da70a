import csv
import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import awkward
import numpy as np
import pandas
import pytest
import uproot

import trellis

ROOT = Path(__file__).parents[2]
EVENTS = ROOT / "data" / "acts-pions"


@pytest.fixture(scope="module")
def pions() -> trellis.Sample:
    return trellis.read_acts(EVENTS, bz=2)


def tutorial(language: str) -> str:
    return "".join(re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / "acts.md").read_text(), re.DOTALL))


@pytest.fixture
def checkout(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(ROOT / "data")
    return tmp_path


def test_the_tutorial_draws_sound_pulls(checkout: Path) -> None:
    names: dict[str, Any] = {}
    exec(tutorial("python"), names)
    assert len(names["pull"]) > 370
    assert names["pull"].std() == pytest.approx(1, abs=0.15)
    assert (checkout / "acts.png").exists()


def measurement_lists(folder: str) -> set[tuple[str, str]]:
    lines = Path(folder, "event000000002-tracks_trellis.csv").read_text().splitlines()
    return {(row["particleId"], row["Measurements_ID"]) for row in csv.DictReader(lines)}


@pytest.mark.skipif("TRELLIS_COMMAND" not in os.environ, reason="TRELLIS_COMMAND does not name the command")
def test_the_tutorials_tracks_name_what_acts_wrote(checkout: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", str(Path(os.environ["TRELLIS_COMMAND"]).parent), prepend=os.pathsep)
    again = "trellis reco cells -o npy --format npy --set output.covariances=true; trellis export acts cells npy -o own"
    subprocess.run(["bash", "-euo", "pipefail", "-c", tutorial("sh") + again], check=True)

    crossings = pandas.read_csv(EVENTS / "event000000002-hits.csv.gz")
    links = pandas.read_csv(EVENTS / "event000000002-measurement-simhit-map.csv.gz", index_col="measurement_id")
    tracks = measurement_lists("tracks")
    assert len(tracks) > 90
    for particle, ids in tracks:
        makers = crossings.iloc[links["hit_id"][list(map(int, re.findall(r"\d+", ids)))], :5].to_numpy()
        assert {"vp={}|vs={}|p={}|g={}|sp={}".format(*maker) for maker in makers} == {particle}
    assert len(tracks & measurement_lists("own")) > 0.95 * len(tracks)


@pytest.mark.skipif(importlib.util.find_spec("acts") is None, reason="pyacts is not installed")
def test_events_that_acts_has_just_written_are_reconstructed(tmp_path: Path) -> None:
    subprocess.run([sys.executable, ROOT / "examples" / "acts_events.py", tmp_path / "events"], check=True)
    sample = trellis.read_acts(tmp_path / "events", bz=2)
    assert trellis.score(sample, trellis.reconstruct(sample.hits, sample.detector))["efficiency"] > 0.99


def write_colliderml(sample: trellis.Sample, folder: Path) -> None:
    """With ids from 0 in each event, an unmeasured crossing, and errors of 30 um."""
    hits, particles = pandas.DataFrame(sample.hits), pandas.DataFrame(sample.particles)
    random = np.random.default_rng(1)
    for axis in "xyz":
        hits[f"true_{axis}"] = hits[axis]
        hits[axis] += random.normal(0, 0.03, len(hits))
    hits.loc[5, ["x", "y", "z"]] = np.nan
    hits["volume_id"], hits["layer_id"] = sample.hits["module_id"] >> 56, (sample.hits["module_id"] >> 36) & 0xFFF
    first = particles.groupby("event")["particle_id"].min()
    particles = particles.rename(columns={"pdg": "pdg_id", "q": "charge", "particle_id_pv": "vertex_primary"})
    for name, table in {"hits": hits, "particles": particles}.items():
        table["particle_id"] -= first[table["event"]].to_numpy()
        table["event_id"] = table.pop("event") + 100
        table.groupby("event_id").agg(list).reset_index().to_parquet(folder / f"{name}.parquet")


def test_colliderml_gives_layers_errors_field_and_truth(pions: trellis.Sample, tmp_path: Path) -> None:
    write_colliderml(pions, tmp_path)
    files = tmp_path / "hits.parquet", tmp_path / "particles.parquet"
    with pytest.warns(UserWarning) as notes:
        sample = trellis.read_colliderml(*files, events=[100, 101, 103])
        alone = trellis.read_colliderml(files[0], bz=2)
    assert "1 crossings have no measured position" in str(notes[0].message)
    assert any("each layer has `x_over_x0` " in str(note.message) for note in notes)
    assert set(sample.hits["event"]) == {100, 101, 103}
    assert list(sample.hits["measurement_id"][4:6]) == [4, 6]
    assert sample.detector["bz"] == 2
    assert alone.particles is None
    for found, known in zip(alone.detector["layers"], pions.detector["layers"], strict=True):
        assert found["kind"] == known["kind"]
        assert (found["sigma_u"], found["sigma_v"]) == pytest.approx((0.03, 0.03), rel=0.15)
    figures = trellis.score(sample, trellis.reconstruct(sample.hits, sample.detector), max_eta=3)
    assert figures["findable"] > 200
    assert figures["efficiency"] > 0.99

    with pytest.raises(ValueError, match="`x_over_x0` must be from 0 to 1"):
        trellis.read_colliderml(files[0], events=[101], x_over_x0=2)
    with pytest.raises(trellis.InputError, match="has no event 7"):
        trellis.read_colliderml(*files, events=[7])
    with pytest.raises(trellis.InputError, match=r"particles\.parquet: has no column 'volume_id'"):
        trellis.read_colliderml(*reversed(files))


@pytest.mark.parametrize("name", ["events.root", "events.parquet"])
def test_an_entry_for_each_event_becomes_a_frame(name: str, tmp_path: Path) -> None:
    lists = {"hit_x": [[1.0, 2.0], [], [3.0]], "hit_id": [[0, 1], [], [0]], "pt": [[5.0], [6.0], [7.0]]}
    if name.endswith(".root"):
        branches = {"run": np.array([7, 8, 9])} | {key: awkward.Array(values) for key, values in lists.items()}
        with uproot.recreate(tmp_path / name) as file:
            file.mktree("hits", {key: awkward.type(value).content for key, value in branches.items()}).extend(branches)
    else:
        pandas.DataFrame({"run": [7, 8, 9]} | lists).to_parquet(tmp_path / name)
    with pytest.warns(UserWarning, match="left out pt,"):
        hits = trellis.read_hits(tmp_path / name, columns={"x": "hit_x"})
    expected = {"x": [1, 2, 3], "rof": [0, 0, 2], "run": [7, 7, 9], "hit_id": [0, 1, 2], "id_in_event": [0, 1, 0]}
    assert {key: list(hits[key]) for key in expected} == expected
    with pytest.raises(trellis.InputError, match="has no column 'X'"):
        trellis.read_hits(tmp_path / name, columns={"x": "X"})
