import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import trellis
from trellis.report.__main__ import main

RAW = Path(__file__).parents[2] / "data" / "its2-raw"


def median_chi2(result: trellis.Result) -> float:
    return float(np.median(result.tracks["chi2"] / result.tracks["ndf"]))


def median_pull(result: trellis.Result) -> float:
    return float(np.median(abs(result.residuals["residual_v"] / result.residuals["sigma_v"])))


def test_from_digits_on_misplaced_staves_to_sound_tracks_and_a_report(tmp_path: Path) -> None:
    sample = trellis.read_sample(RAW, truth=False)
    modules = sample.detector["modules"]
    wrong = np.random.default_rng(1).normal(0, 0.1, modules["group"].max() + 1)
    drawn = sample.detector | {"modules": modules | {"z": modules["z"] + wrong[modules["group"]]}}
    no_hits = {name: column[:0] for name, column in sample.hits.items()}
    with pytest.warns(RuntimeWarning, match="too few tracks") as caught:
        trellis.calibrate(replace(sample, hits=no_hits, digits=None), tmp_path / "calibration")
    assert "to align" in str(caught[0].message)
    calibration = trellis.calibrate(replace(sample, detector=drawn, hits=no_hits), tmp_path / "calibration")
    assert len(calibration.hot_pixels["col"]) == 350
    assert "converged" in str(calibration)
    inner = calibration.groups["layer"] < 3
    assert np.std((calibration.groups["dz"] + wrong[calibration.groups["group"]])[inner]) < 0.01

    tracker = trellis.Tracker(drawn, calibration=calibration, settings={"output.residuals": True})
    hits = tracker.cluster(sample.digits)
    result = tracker.reconstruct(hits)
    with pytest.warns(RuntimeWarning, match="alignment_error"):
        assert median_chi2(trellis.reconstruct(hits, drawn)) > 1.5 * median_chi2(result)
    assert 0.7 < median_chi2(result) < 1.1
    assert np.array_equal(result.residuals["hit_id"], result.hit_ids)
    exact = trellis.Tracker(
        sample.detector | {"hot_pixels": calibration.hot_pixels}, settings={"output.residuals": True}
    )
    ideal = exact.reconstruct(exact.cluster(sample.digits))
    assert median_pull(result) == pytest.approx(median_pull(ideal), abs=0.06)
    with pytest.raises(trellis.InputError, match="of another detector"):
        trellis.Tracker("its3", calibration=calibration)

    stored = Path(__file__).parents[2] / "test" / "stored" / "v1"
    shutil.copytree(stored / "calibration", tmp_path / "bare")
    small = trellis.simulate("its2", events=5)
    trellis.write_sample(small, tmp_path / "sample")
    trellis.write_result(trellis.reconstruct(small.hits, small.detector), tmp_path / "result")
    run = [str(tmp_path / "sample"), str(tmp_path / "result")]
    for folder, pictures in (("calibration", 1), ("bare", 0)):
        page = tmp_path / "report.html"
        main([*run, "--calibration", str(tmp_path / folder), "-o", str(page)])
        assert page.read_text().count('<img alt="Calibration"') == pictures
        assert ("weak modes" in page.read_text()) == bool(pictures)
