"""The hits and tracks of one frame, seen along the beam and from the side."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from .._tables import Table, hit_columns
from .drawing import AXIS_LABELS, Array
from .outline import draw_detector
from .run import Run

BENDING = 0.299792458e-3  # GeV / (T mm)
LEGIBLE_TRACKS = 700  # more merge into a blot
POINTS_PER_ARC = 12  # enough to look round
POINTING = 1  # mm; a track this near the beam is drawn from there


def _hit_times(run: Run, hits: Table) -> tuple[Array, Array]:
    """When each hit's frame begins and ends, in frames of layer 0."""
    layers = run.sample.detector["layers"]
    length, offset = (
        np.array([layer[key] for layer in layers], np.longdouble) for key in ("rof_length_ns", "rof_offset_ns")
    )
    length, offset = length / length[0], (offset - offset[0]) / length[0]
    begin = offset[hits["layer"]] + hits["rof"] * length[hits["layer"]]
    return begin, begin + length[hits["layer"]]


def _hit_rows(run: Run, hits: Table) -> Array:
    """Where each of the result's hit ids is in the sample."""
    if not np.isin(run.result.hit_ids, hits["hit_id"]).all():
        raise ValueError(f"{run.label} has hits that are not in its sample")
    order = np.argsort(hits["hit_id"])
    return order[np.searchsorted(hits["hit_id"], run.result.hit_ids, sorter=order)]


def _legible_frame(track_frames: Array, hit_frames: Array) -> int:
    if len(track_frames) == 0:
        return int(hit_frames[0]) if len(hit_frames) else 0
    frames, counts = np.unique(track_frames, return_counts=True)
    return int(frames[np.argmax(np.where(counts <= LEGIBLE_TRACKS, counts, -counts))])


def _path(run: Run, track: int, points: Array) -> Array:
    """The track's hits, joined by arcs of its curvature."""
    q, pt, phi, d0, z0 = (run.result.tracks[name][track] for name in ("q", "pt", "phi", "d0", "z0"))
    if abs(d0) < POINTING:
        beam = run.sample.detector["beam"]
        x, y = (beam[axis] + beam.get(f"slope_{axis}", 0) * (z0 - beam.get("z", 0)) for axis in "xy")
        points = np.vstack([[x - d0 * np.sin(phi), y + d0 * np.cos(phi), z0], points])
    chords = np.diff(points, axis=0)
    leftward = np.cross(np.array([0, 0, 1]), chords)
    half_curvature = -q * BENDING * run.sample.detector["bz"] / pt / 2
    half_turn = np.arcsin(np.clip(half_curvature * np.linalg.norm(leftward, axis=1), -1, 1))[:, None, None]
    share = np.linspace(0, 1, POINTS_PER_ARC)[None, :, None]
    reach = share * np.sinc(share * half_turn / np.pi) / np.sinc(half_turn / np.pi)
    turn = (share - 1) * half_turn
    steps = reach * (np.cos(turn) * chords[:, None] + np.sin(turn) * leftward[:, None])
    steps[..., 2] = share[..., 0] * chords[:, None, 2]
    return np.reshape(points[:-1, None] + steps, (-1, 3))


def _side_view(points: Array, side: Array) -> Array:
    return np.column_stack([points[:, 2], np.copysign(np.hypot(points[:, 0], points[:, 1]), side)])


def event_display(run: Run, frame: int | None) -> Figure:
    hits = hit_columns(run.sample.hits)
    points = np.column_stack([hits[axis] for axis in "xyz"])
    begin, end = _hit_times(run, hits)
    rows, offsets = _hit_rows(run, hits), run.result.hit_offsets
    if np.any(np.diff(offsets) == 0):
        raise ValueError(f"{run.label} has a track without hits")
    track_begin, track_end = (
        np.maximum.reduceat(begin[rows], offsets[:-1]),
        np.minimum.reduceat(end[rows], offsets[:-1]),
    )
    if frame is None:
        frame = _legible_frame(np.floor(track_begin), np.floor(begin))
    elif not np.any((begin < frame + 1) & (end > frame)):
        raise ValueError(f"frame {frame} of {run.label} has no hits")
    shown = points[(begin < frame + 1) & (end > frame)]
    tracks = np.flatnonzero((track_begin < frame + 1) & (track_end > frame))
    paths = [_path(run, int(track), points[rows[offsets[track] : offsets[track + 1]]]) for track in tracks]

    figure = Figure(figsize=(12, 5.2), layout="constrained")
    figure.suptitle(f"{run.label}, frame {frame}: {len(shown)} hits, {len(tracks)} tracks", parse_math=False)
    front, side = figure.subplots(1, 2, width_ratios=(1, 1.4))
    draw_detector(run.sample.detector, front, side)
    views = (
        (front, shown[:, :2], [path[:, :2] for path in paths]),
        (side, _side_view(shown, shown[:, 1]), [_side_view(path, path[-1, 1]) for path in paths]),
    )
    for axes, dots, lines in views:
        drawn = LineCollection(lines, array=run.result.tracks["pt"][tracks], norm=LogNorm(0.1, 3), lw=0.6, alpha=0.8)
        axes.add_collection(drawn)
        axes.plot(dots[:, 0], dots[:, 1], ".", color="0.15", ms=1.6, mew=0)
    front.set(xlabel="x (mm)", ylabel="y (mm)", aspect="equal")
    side.set(xlabel="z (mm)", ylabel="r (mm), negative below the beam")
    figure.colorbar(drawn, ax=side, label=AXIS_LABELS["pt"], format="%g", ticks=[0.1, 0.3, 1, 3], extend="both")
    return figure
