"""A detector's layers and passive material, seen along the beam and from the side."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle

SENSORS: dict[str, Any] = {"color": "0.85", "zorder": 0}
PASSIVE: dict[str, Any] = {"color": "tan", "linewidth": 0.7, "linestyle": "--", "zorder": 0}

Range = tuple[float, float]


def _envelope(layer: dict[str, Any]) -> tuple[Range, Range]:
    """The layer's ranges in z and r, whether it gives them as bounds or as depths."""
    inward, outward = (layer.get(key, 0) for key in ("depth_inward", "depth_outward"))
    if layer["kind"] == "barrel":
        radius = layer["radius"]
        across = layer.get("r_min", radius - inward), layer.get("r_max", radius + outward)
        return (layer["z_min"], layer["z_max"]), across
    z = layer["z"]
    below, above = (inward, outward) if z > 0 else (outward, inward)
    return (layer.get("z_min", z - below), layer.get("z_max", z + above)), (layer["r_min"], layer["r_max"])


def _ends(passive: dict[str, Any], length: Range) -> tuple[Range, Range]:
    """The z and the r of both ends. An endless cylinder gets the detector's length."""
    if "z" in passive:
        return (passive["z"], passive["z"]), (passive["r_min"], passive["r_max"])
    along = passive.get("z_min", length[0]), passive.get("z_max", length[1])
    if "radius" in passive:
        return along, (passive["radius"], passive["radius"])
    return along, (passive["r_at_z_min"], passive["r_at_z_max"])


def draw_detector(detector: dict[str, Any], front: Axes, side: Axes) -> None:
    envelopes = [_envelope(layer) for layer in detector["layers"]]
    for (z_min, z_max), (r_min, r_max) in envelopes:
        for sign in (1, -1):
            side.add_patch(Rectangle((z_min, sign * r_min), z_max - z_min, sign * (r_max - r_min), **SENSORS))
    for layer in detector["layers"]:
        if layer["kind"] == "barrel":
            front.add_patch(Circle((0, 0), layer["radius"], fill=False, **SENSORS))

    length = min(z[0] for z, _ in envelopes), max(z[1] for z, _ in envelopes)
    for passive in detector.get("passive") or []:
        z, r = _ends(passive, length)
        for sign in (1, -1):
            side.plot(z, [sign * radius for radius in r], **PASSIVE)
        if "radius" in passive:
            front.add_patch(Circle((0, 0), passive["radius"], fill=False, **PASSIVE))
