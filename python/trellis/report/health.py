"""The page on which a run judges itself, from the `health` and the `warnings` of its summary."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from .run import Run

LAYER_COLUMNS = ("hits", "used", "efficiency", "set_aside", "repeated", "frame_correlation", "frame_shift_ns")


def _cell(value: Any) -> str:
    return "-" if value is None else f"{value:.3g}" if isinstance(value, float) else escape(str(value))


def _table(caption: str, rows: Sequence[Mapping[str, Any]]) -> str:
    if not rows:
        return ""
    head = "".join(f"<th>{escape(name.replace('_', ' '))}</th>" for name in rows[0])
    body = "".join("<tr>" + "".join(f"<td>{_cell(value)}</td>" for value in row.values()) + "</tr>\n" for row in rows)
    return f"<p>{caption}</p><table><tr>{head}</tr>\n{body}</table>"


def _overall(health: Mapping[str, Any]) -> dict[str, Any]:
    figures = {name: health[name] for name in ("hits_used", "median_pt", "median_d0_pull")}
    for group in ("beam_offset", "vertices"):
        figures |= {f"{group} {name}": value for name, value in health[group].items()}
    return figures


def describe(run: Run) -> str:
    """The HTML for one run. It is empty for a result that has no health, such as one of release 0.1."""
    health = run.result.summary.get("health")
    if health is None:
        return ""
    warnings = "".join(f"<li>{escape(warning)}</li>" for warning in run.result.summary["warnings"])
    layers = list(enumerate(health["layers"]))
    residuals = [
        {"layer": index, "axis": axis, "hits": layer["residuals"], **layer[axis]}
        for index, layer in layers
        for axis in ("across", "height")
    ]
    return "\n".join(
        [
            f"<h3>{escape(run.label)}</h3>",
            f"<ol>{warnings}</ol>" if warnings else "<p>No warning.</p>",
            _table("The run as a whole.", [_overall(health)]),
            _table("The median chi2 against pT; it should be near 1.", health["chi2_by_pt"]),
            _table("The median d0 against azimuth; it should be near 0.", health["d0_by_phi"]),
            _table("The layers.", [{"layer": i} | {key: layer[key] for key in LAYER_COLUMNS} for i, layer in layers]),
            _table("Hits against the tracks that are fitted without them; pulls should be 0 +- 1.", residuals),
            _table("The share of each pass's searches that max_partners cut short.", health["narrowed"]),
        ]
    )
