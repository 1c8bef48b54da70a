"""Puts the figures and pictures into one HTML file."""

import base64
import io
import math
from collections.abc import Sequence
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from .._calibration import Calibration
from .._files import replacing
from .._tables import PathLike
from . import health, overview, performance
from .calibration import residuals
from .display import event_display
from .run import Run

CAPTIONS = {
    "Event": "Hits in black, and tracks coloured by their transverse momentum.",
    "Efficiency": "The acceptance is the share of primaries with hits on min_layers layers or more, and the efficiency "
    "the share of those that a track finds. Bars are 68% Wilson intervals. "
    "Each curve holds within min_pt, min_eta and max_eta, but for the cut on its own axis; "
    f"bins of under {performance.FEWEST_IN_BIN} entries are left out.",
    "Fake rate": "Tracks of which no particle made 75% of the hits.",
    "Duplicate rate": "Tracks that match a particle that an earlier track matches.",
    "Resolutions": "Half the central 68% interval, over perfect tracks. Without a field, pT is not measured.",
    "Pulls": "Misses over the fit's own errors, for perfect tracks.",
    "Vertex finding": "Collisions with a vertex within 0.5 mm in z, whose time range holds them.",
    "Tracks": "All tracks found.",
    "Track fits": "The two histograms on the right leave out what lies beyond their axes.",
    "Vertices": "All vertices found.",
    "Calibration": "Hits against the tracks that are fitted without them, with the sensors as drawn and as calibrated.",
    "Time per stage": "Summed over passes and threads.",
}

HEADLINE = (
    "detector",
    "min_layers",
    "min_pt",
    "min_eta",
    "max_eta",
    "hits",
    "tracks",
    "skipped frames",
    "warnings",
    "acceptance",
    "efficiency",
    "perfect",
    "fake",
    "duplicate",
)

STYLE = """
body { font-family: sans-serif; max-width: 75rem; margin: 2rem auto; padding: 0 1rem; color: #222; background: #fff }
pre { white-space: pre-wrap }
img { width: 100% } table { border-collapse: collapse } tr:nth-child(even) { background: #f3f3f3 }
td, th { padding: 0.15rem 1rem; text-align: right } th:first-child { text-align: left }
nav { margin: 1rem 0 } nav a { margin-right: 0.6rem; white-space: nowrap }
"""


def make_figures(
    runs: Sequence[Run], frame: int | None = None, calibration: Calibration | None = None
) -> dict[str, list[Figure]]:
    """The report's matplotlib figures, by section. `frame` is the rof of layer 0 to display."""
    if not runs:
        raise ValueError("a report needs at least one run")
    figures = {"Event": [event_display(run, frame) for run in runs]}
    if any(run.has_truth for run in runs):
        figures |= {
            "Efficiency": [performance.efficiency(runs)],
            "Fake rate": [performance.fake_rate(runs)],
            "Duplicate rate": [performance.duplicate_rate(runs)],
            "Resolutions": [performance.resolutions(runs)],
            "Pulls": [performance.pulls(runs)],
            "Vertex finding": [performance.vertex_finding(runs)],
        }
    figures |= {
        "Tracks": [overview.spectra(runs)],
        "Track fits": [overview.fit_quality(runs)],
        "Vertices": [overview.vertices(runs)],
    }
    if any(run.result.summary.get("stages") for run in runs):
        figures["Time per stage"] = [overview.stage_times(runs)]
    if calibration is not None:
        figures["Calibration"] = residuals(calibration)
    return figures


def _show(value: float) -> str:
    return str(value) if isinstance(value, int) else "-" if math.isnan(value) else f"{value:.4g}"


def _rows(runs: Sequence[Run]) -> dict[str, list[str]]:
    rows = {
        "detector": [str(run.sample.detector.get("name", "")) for run in runs],
        "skipped frames": [str(len(run.result.summary.get("skipped_frames", []))) for run in runs],
        "warnings": [str(len(run.result.summary.get("warnings", []))) for run in runs],
    }
    for name in dict.fromkeys(name for run in runs for name in run.figures):
        rows[name] = [_show(run.figures.get(name, math.nan)) for run in runs]
    return rows


def _table(runs: Sequence[Run], rows: dict[str, list[str]]) -> str:
    lines = ["<th></th>" + "".join(f"<th>{escape(run.label)}</th>" for run in runs)]
    lines += [f"<th>{name}</th>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) for name, row in rows.items()]
    return "<table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"


def _slug(section: str) -> str:
    return section.lower().replace(" ", "_")


def write_report(
    runs: Sequence[Run],
    path: PathLike,
    *,
    frame: int | None = None,
    pictures: PathLike | None = None,
    calibration: Calibration | None = None,
) -> None:
    """Write the report, whole or not at all. With `pictures`, that folder also gets each one as a PNG file."""
    if Path(path).suffix not in (".html", ".htm"):
        raise ValueError(f"the report's name must end in .html, unlike {path}")
    title = escape("Trellis: " + " and ".join(run.label for run in runs))
    parts = [f'<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title><style>{STYLE}</style>']
    sections, rows = make_figures(runs, frame, calibration), _rows(runs)
    links = " ".join(f'<a href="#{_slug(section)}">{section}</a>' for section in [*sections, "Health", "Figures"])
    parts.append(f"<h1>{title}</h1><nav>{links}</nav>")
    parts.append(_table(runs, {name: rows[name] for name in HEADLINE if name in rows}))
    for section, figures in sections.items():
        parts.append(f"<h2 id={_slug(section)}>{section}</h2><p>{escape(CAPTIONS[section])}</p>")
        if section == "Calibration" and calibration is not None:
            lines = [*calibration.summary.get("warnings", []), str(calibration)]
            parts += [f"<pre>{escape(line)}</pre>" for line in lines]
        for index, figure in enumerate(figures):
            image = io.BytesIO()
            figure.savefig(image, format="png", dpi=110)
            parts.append(
                f'<img alt="{section}" src="data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}">'
            )
            if pictures is not None:
                Path(pictures).mkdir(parents=True, exist_ok=True)
                name = _slug(section) + (f"_{index + 1}" if index else "")
                Path(pictures, f"{name}.png").write_bytes(image.getvalue())
    parts.append("<h2 id=health>Health</h2><p>What each run measured about itself, without truth.</p>")
    parts += map(health.describe, runs)
    parts.append("<h2 id=figures>Figures</h2><p>As <code>trellis score</code> gives them, in mm, GeV and rad.</p>")
    parts.append(f"{_table(runs, rows)}</html>")
    with replacing(path) as staged:
        staged.write_text("\n".join(parts), encoding="utf-8", errors="replace")
