import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import awkward
import numpy as np
import pandas
import pytest

import trellis
from trellis import Result, Sample


def assert_same(one: Result, other: Result) -> None:
    assert len(one.hit_ids) > 0
    np.testing.assert_array_equal(one.hit_ids, other.hit_ids)
    np.testing.assert_array_equal(one.tracks["pt"], other.tracks["pt"])


def test_it_finds_the_particles(sample: Sample, result: Result) -> None:
    figures = trellis.score(sample, result)
    assert figures["efficiency"] > 0.9
    assert figures["fake"] < 0.02


def test_results_go_into_pandas_and_awkward(result: Result) -> None:
    tracks = pandas.DataFrame(result.tracks)
    assert np.allclose(tracks["cov_00"], tracks["sigma_d0"] ** 2)
    layout = awkward.contents.ListOffsetArray(
        awkward.index.Index(result.hit_offsets), awkward.contents.NumpyArray(result.hit_ids)
    )
    assert len(layout) == len(tracks)
    assert awkward.Array(layout)[-1].tolist() == result.hits_of(-1).tolist()


def test_every_kind_of_input_gives_the_same_tracks(small: Sample) -> None:
    expected = trellis.reconstruct(small.hits, "its2")
    frame = pandas.DataFrame(small.hits)
    untidy = frame.astype(np.float64).rename(columns=str.upper).assign(note="text").iloc[::-1]
    for hits in (frame, frame.to_records(), untidy, frame.drop(columns=["hit_id", "rof"])):
        assert_same(trellis.reconstruct(hits, small.detector), expected)


def test_sensors_without_alpha_face_the_axis() -> None:
    sample = trellis.simulate("its2", staves=False)
    hits = {name: sample.hits[name] for name in ("layer", "x", "y", "z")}
    assert trellis.score(sample, trellis.reconstruct(hits, "its2"))["chi2"] == pytest.approx(
        trellis.score(sample, trellis.reconstruct(sample.hits, "its2"))["chi2"], rel=0.02
    )


def test_large_ids_come_back_exactly(small: Sample) -> None:
    shift = np.uint64(2**63 + 1)
    shifted = trellis.reconstruct({**small.hits, "hit_id": small.hits["hit_id"] + shift}, "its2")
    np.testing.assert_array_equal(shifted.hit_ids - shift, trellis.reconstruct(small.hits, "its2").hit_ids)


def test_no_hits_give_no_tracks() -> None:
    result = trellis.reconstruct({"layer": [], "x": [], "y": [], "z": []}, "its2")
    assert pandas.DataFrame(result.tracks).empty
    assert result.hit_offsets.tolist() == [0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"layer": [0, 7]}, "row 1: unknown layer 7"),
        ({"layer": [0, 0.5]}, "not an integer"),
        ({"layer": [0, 2**32]}, "must lie from"),
        ({"hit_id": [1, -1]}, "must lie from 0"),
        ({"hit_id": [1, 2.0**60]}, "as float64"),
        ({"hit_id": [4, 4]}, "same hit_id"),
        ({"x": [23, np.nan]}, "not finite"),
        ({"x": [2.3, 3.1]}, "must be in mm"),
        ({"x": [23]}, "not as long as"),
        ({"x": ["23", "31"]}, "not numbers"),
        ({"X": [23, 31]}, "two columns"),
    ],
)
def test_bad_hits_are_named(change: dict[str, Any], cause: str) -> None:
    with pytest.raises((ValueError, TypeError), match=cause):
        trellis.reconstruct({"layer": [0, 1], "x": [23, 31], "y": [0, 0], "z": [0, 0]} | change, "its2")


def test_bad_detectors_and_settings_are_named() -> None:
    with pytest.raises(ValueError, match="its4"):
        trellis.Tracker("its4")
    with pytest.raises(trellis.InputError, match="bz"):
        trellis.Tracker(trellis.detector("its2") | {"bz": "strong"})
    with pytest.raises(ValueError, match=r"did you mean 'fit\.mass'"):
        trellis.Tracker("its2", settings={"fit.mas": 1})
    with pytest.raises(ValueError, match="fastest"):
        trellis.Tracker("its2", preset="fastest")
    with pytest.raises(ValueError, match="threads"):
        trellis.Tracker("its2", threads=0)


def test_settings_that_can_find_nothing_warn(small: Sample) -> None:
    with pytest.warns(RuntimeWarning, match="no pass can find a track"):
        trellis.reconstruct(small.hits, "its2", settings={"passes": 1, "passes.0.seeding_layers": [0, 1]})


def test_settings_act(small: Sample, tmp_path: Path) -> None:
    (tmp_path / "muons.toml").write_text("[fit]\nmass = 0.106\nretry_heavier = false\n")
    changes = {"passes": 1, "passes.0.inactive_layers": [0]}
    tracks = trellis.reconstruct(small.hits, "its2", config=tmp_path / "muons.toml", settings=changes).tracks
    assert set(tracks["mass"]) == {np.float32(0.106)}
    assert set(tracks["pass"]) == {0}
    assert set(tracks["layers"] & 1) == {0}
    assert_same(
        trellis.reconstruct(small.hits, "its2", settings=trellis.settings("online")),
        trellis.reconstruct(small.hits, "its2", preset="online"),
    )


def test_threads_share_a_tracker_or_have_their_own(sample: Sample, result: Result) -> None:
    shared = trellis.Tracker(sample.detector, threads=2)
    with ThreadPoolExecutor(3) as pool:
        futures = [pool.submit(shared.reconstruct, sample.hits) for _ in range(2)]
        futures.append(pool.submit(trellis.reconstruct, sample.hits, sample.detector))
    for future in futures:
        assert_same(future.result(), result)


def test_other_threads_run_meanwhile(sample: Sample) -> None:
    tracker = trellis.Tracker(sample.detector)._tracker
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # only a call that releases the GIL lets the other thread in
    try:
        other.start()
        go.set()
        assert any(tracker.run(sample.hits) and ran.is_set() for _ in range(20))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.skipif("TRELLIS_COMMAND" not in os.environ, reason="TRELLIS_COMMAND does not name the command")
def test_the_command_gives_the_same_columns(folder: Path, result: Result, tmp_path: Path) -> None:
    options = ["-o", str(tmp_path / "result"), "--set", "output.covariances=true"]
    subprocess.run([os.environ["TRELLIS_COMMAND"], "reco", folder, *options], check=True)
    written = trellis.read_result(tmp_path / "result")
    assert list(written.vertices) == list(result.vertices)
    assert list(written.tracks) == list(result.tracks)
    # The command may be compiled for this processor, and then rounds differently.
    rows = {tuple(result.hits_of(row)): row for row in range(len(result.tracks["pt"]))}
    partners = np.array([rows.get(tuple(written.hits_of(row)), -1) for row in range(len(written.tracks["pt"]))])
    assert np.mean(partners >= 0) > 0.98
    for name in written.tracks.keys() - {"track_id", "vertex_id"}:
        theirs, ours = written.tracks[name][partners >= 0], result.tracks[name][partners[partners >= 0]]
        assert np.mean(theirs == ours if name == "quality" else np.isclose(theirs, ours, rtol=0.05, atol=0)) > 0.8, name
