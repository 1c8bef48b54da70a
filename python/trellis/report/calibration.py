"""What a calibration did to the residuals."""

import math

import numpy as np
from matplotlib.figure import Figure

from .._calibration import Calibration
from .drawing import line_style
from .run import select

PANELS_IN_ROW = 4
MICROMETRES = 1000  # in a mm


def residuals(calibration: Calibration) -> list[Figure]:
    """A panel for each layer and axis; no figure if the calibration had no tracks."""
    table = calibration.residual_histograms
    panels = list(dict.fromkeys(zip(table.get("layer", ()), table.get("axis", ()), strict=True)))
    if not panels:
        return []
    rows = math.ceil(len(panels) / PANELS_IN_ROW)
    figure = Figure(figsize=(12, 0.4 + 2.2 * rows), layout="constrained")
    for index, (layer, axis) in enumerate(panels):
        bins = select(table, (table["layer"] == layer) & (table["axis"] == axis))
        edges = MICROMETRES * np.append(bins["low"], bins["high"][-1])
        axes = figure.add_subplot(rows, PANELS_IN_ROW, index + 1)
        for style, when in enumerate(("after", "before")):
            axes.stairs(bins[when], edges, label=when, **line_style(style))
        axes.set(xlabel=f"layer {layer}, {axis} (\N{MICRO SIGN}m)", ylabel="hits")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    return [figure]
