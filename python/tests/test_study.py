import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas
import pytest
from test_docs import blocks

import trellis
from trellis import Result, Sample
from trellis.report import Run, make_figures


@pytest.mark.skipif("TRELLIS_COMMAND" not in os.environ, reason="TRELLIS_COMMAND does not name the command")
def test_the_design_report_runs_and_shows_what_it_says(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(os.environ["TRELLIS_COMMAND"]).parent), prepend=os.pathsep)
    subprocess.run(["bash", "-euo", "pipefail", "-c", "".join(blocks("docs/design-report.md", "sh"))], check=True)
    names: dict[str, pandas.DataFrame] = {}
    exec("".join(blocks("docs/design-report.md", "python")), names)
    assert names["d0"][0.5].is_monotonic_increasing
    assert pandas.read_csv("quick/summary.csv")["max_eta"][0] == 1.6
    summary = pandas.read_csv("radius/summary.csv")
    for name in ("res_pt", "res_d0", "res_z0"):
        assert np.all(abs(summary[name] - summary[f"kalman_{name}"]) < 4 * summary[f"{name}_error"])
    edge = json.loads(Path("edge.json").read_text())["by_eta"]
    assert edge[0]["acceptance"] > 0.5 > edge[-1]["acceptance"]


def test_a_study_returns_the_tables_that_it_writes(tmp_path: Path) -> None:
    layouts = ["its2", trellis.detector("its3")]
    study = trellis.study(layouts, tmp_path / "out", scan={"bz": [1, "1x"]}, pt=2, eta=(0, 1), eta_bins=2, probes=30)
    assert list(study.summary["layout"]) == ["its2 bz=1", "its2 bz=1x", "its3 bz=1", "its3 bz=1x"]
    assert study.summary["kalman_res_pt"][1] == pytest.approx(2 * study.summary["kalman_res_pt"][0], rel=0.05)
    assert set(study.performance["particles"]) == {30}
    for name in ("summary", "performance", "acceptance"):
        written = pandas.read_csv(tmp_path / "out" / f"{name}.csv")
        pandas.testing.assert_frame_equal(pandas.DataFrame(getattr(study, name)), written, check_dtype=False)
    assert (tmp_path / "out" / "study.html").read_text(encoding="utf-8") == study.html
    with pytest.raises(TypeError, match="unknown simulation setting events"):
        trellis.study("its2", events=5)
    with pytest.raises(ValueError, match="a key is bz"):
        trellis.study("its2", scan={"field": [1]})


def test_a_study_warns_where_the_two_ways_disagree() -> None:
    with pytest.warns(RuntimeWarning, match="times that of the Kalman covariance"):
        trellis.study(
            "its2",
            pt=1,
            eta=1,
            eta_bins=1,
            settings={"fit.material": "none", "fit.max_chi2": 1e4, "fit.good_chi2": 1e4},
        )


def test_the_gun_takes_numbers_and_pairs() -> None:
    shot = trellis.simulate("its2", gun="kaon-", gun_particles=50, gun_pt=1000, gun_eta=(0, 1), gun_origin=(0, 0, 5))
    assert shot.particles is not None
    assert set(shot.particles["pdg"]) == {-321}
    assert set(shot.particles["vz"]) == {5}
    np.testing.assert_allclose(np.hypot(shot.particles["px"], shot.particles["py"]), 1000)
    assert np.ptp(shot.particles["pz"]) > 900
    with pytest.raises(TypeError, match="need a species"):
        trellis.simulate("its2", gun_pt=5)


def test_the_bins_and_the_report_follow_a_signed_range(sample: Sample, result: Result) -> None:
    figures = trellis.score(sample, result, min_eta=0.5, max_eta=2, min_layers=7)
    by_eta = trellis.score_bins(sample, result, min_eta=0.5, max_eta=2, min_layers=7)["by_eta"]
    assert by_eta["findable"].sum() == figures["findable"]
    assert by_eta["acceptance"][-1] < 0.1 < 0.5 < by_eta["acceptance"][0]
    run = Run("run", sample, result, min_eta=0.5, max_eta=2, min_layers=7)
    rates = make_figures([run])["Efficiency"][0].axes[5].lines[0].get_ydata().astype(float)
    weights = np.histogram(run.in_range(run.all_primaries)["phi"], len(rates), (-np.pi, np.pi))[0]
    assert np.average(rates, weights=weights) == pytest.approx(figures["acceptance"])
