import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import trellis
from trellis import Result, Sample
from trellis.report import Run, make_figures, write_report
from trellis.report.__main__ import main
from trellis.report.drawing import wilson_interval
from trellis.report.outline import draw_detector


def test_two_runs_in_one_self_contained_file(sample: Sample, result: Result, tmp_path: Path) -> None:
    name = r"<script>$\oops$"
    hostile = Sample(sample.detector | {"name": name}, sample.hits, sample.particles, sample.vertices)
    write_report([Run("first", sample, result), Run(name, hostile, result)], tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page
    assert "<td>&lt;script&gt;" in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    assert page.count("<img") == 12
    assert re.findall(r'href="#(\w+)', page) == re.findall(r"<h2 id=(\w+)", page)


def test_a_wrong_beam_is_a_warning_and_on_the_health_page(sample: Sample, tmp_path: Path) -> None:
    moved = sample.detector | {"beam": sample.detector["beam"] | {"x": 1.0}}
    with pytest.warns(RuntimeWarning, match="the beam is given at"):
        result = trellis.reconstruct(sample.hits, moved)
    assert result.summary["health"]["beam_offset"]["x"] == pytest.approx(-1, abs=0.15)
    write_report([Run("moved", sample, result)], tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text().partition("<h2 id=health>")[2]
    assert f"<li>{result.summary['warnings'][0]}</li>" in page
    assert f"<td>{result.summary['health']['layers'][6]['hits']}</td>" in page


def test_the_curves_show_the_scorers_figures(sample: Sample, result: Result) -> None:
    run = Run("run", sample, result)
    figures = make_figures([run])
    for section, figure, rows in (
        ("Efficiency", "efficiency", run.primaries),
        ("Fake rate", "fake", run.labelled_tracks),
        ("Duplicate rate", "duplicate", run.labelled_tracks),
    ):
        rates = figures[section][0].axes[2].lines[0].get_ydata().astype(float)
        weights = np.histogram(run.in_range(rows)["phi"], len(rates), (-np.pi, np.pi))[0]
        assert np.average(rates, weights=weights) == pytest.approx(run.figures[figure])


def test_the_outline_has_passive_shapes_and_takes_depths() -> None:
    passive = [
        {"radius": 19},
        {"radius": 70, "z_min": 0, "z_max": 200},
        {"kind": "disk", "z": -150, "r_min": 5, "r_max": 80},
        {"kind": "cone", "z_min": 100, "z_max": 300, "r_at_z_min": 90, "r_at_z_max": 40},
    ]
    boxes = []
    for depths in (False, True):
        front, side = Figure().subplots(1, 2)
        detector = trellis.detector("trackml-pixel", depths=depths) | {"passive": passive}
        draw_detector(detector, front, side)
        boxes.append([patch.get_bbox().extents for patch in side.patches])
    np.testing.assert_allclose(*boxes, rtol=1e-6)
    assert [line.get_xydata().tolist() for line in side.lines[::2]] == [
        [[-1503, 19], [1503, 19]],
        [[0, 70], [200, 70]],
        [[-150, 5], [-150, 80]],
        [[100, 90], [300, 40]],
    ]


def test_a_perfect_rate_has_an_error_bar() -> None:
    assert wilson_interval(np.array(9), np.array(9)) == pytest.approx((0.9, 1))


def test_the_command_without_truth_or_tracks(small: Sample, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    trellis.write_sample(Sample(small.detector, small.hits), "sample")
    Path("result").mkdir()
    Path("result/tracks.csv").write_text("track_id,q,pt,eta,phi,d0,z0,hit_ids\n")
    main(["sample", "result"])
    page = Path("report.html").read_text()
    assert ">Event</h2>" in page
    assert "Efficiency" not in page
    with pytest.raises(SystemExit, match="frame 9 of result has no hits"):
        main(["sample", "result", "--frame", "9"])
    with pytest.raises(SystemExit, match="must end in"):
        main(["sample", "result", "-o", "sample/vertices.csv"])
    assert Path("report.html").read_text() == page
