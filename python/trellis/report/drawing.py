"""Axes, bins and error bars."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import NDArray

from .run import Run

Array = NDArray[Any]

AXIS_LABELS = {"pt": r"$p_\mathrm{T}$ (GeV)", "eta": r"$\eta$", "phi": r"$\varphi$ (rad)"}
PT_EDGES = np.array([0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 20, 50, 100, 300, 1001])


def colour(index: int) -> str:
    return f"C{index}"


def line_style(index: int) -> dict[str, Any]:
    """Later runs are dashed, so that an equal one shows through."""
    return {"color": colour(index), "linestyle": ("-", "--", "-.", ":")[index % 4], "linewidth": 1.3}


def panels(count: int, runs: Sequence[Run] = (), rows: int = 1) -> tuple[Figure, list[Axes]]:
    """Rows of `count` axes, under a legend if there are several runs to tell apart."""
    figure = Figure(figsize=(12, 3.7 * rows), layout="constrained")
    axes = [figure.add_subplot(rows, count, i + 1) for i in range(rows * count)]
    for one in axes:
        one.grid(alpha=0.25)
        one.set_axisbelow(True)
    if len(runs) > 1:
        handles = [Line2D([], [], **line_style(i)) for i in range(len(runs))]
        legend = figure.legend(handles, ["run"] * len(runs), loc="outside upper center", ncols=len(runs), frameon=False)
        for text, run in zip(legend.get_texts(), runs, strict=True):
            text.set(text=run.label, parse_math=False)
    return figure, axes


def prepare_axis(axes: Axes, variable: str, columns: Sequence[Array]) -> Array:
    """Label the horizontal axis, and return bin edges that suit all the columns."""
    axes.set_xlabel(AXIS_LABELS[variable])
    if variable == "phi":
        return np.linspace(-np.pi, np.pi, 19)
    if variable == "eta":
        reach = max(np.quantile(np.abs(np.append(column[np.isfinite(column)], 1)), 0.998) for column in columns)
        return np.linspace(-1, 1, 21) * float(np.ceil(2 * reach) / 2)
    axes.set_xscale("log")
    axes.set_xlim(PT_EDGES[0], np.clip(max(column.max(initial=0) for column in columns) * 1.5, 5, PT_EDGES[-1]))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    return PT_EDGES


def draw_points(axes: Axes, edges: Array, values: Array, errors: Array, index: int) -> None:
    place = (0.5, 0.7, 0.3, 0.85)[index % 4]  # within the bin, so that no run hides another's error bar
    reaches = np.outer([place, 1 - place], np.diff(edges))
    axes.errorbar(
        edges[:-1] + reaches[0], values, errors, reaches, fmt="os^v"[index % 4], ms=3, lw=1, color=colour(index)
    )


def wilson_interval(successes: Array, trials: Array) -> tuple[Array, Array]:
    """The 68% interval of a rate, which stays within 0 and 1 and does not vanish there."""
    centre = (successes + 0.5) / (trials + 1)
    half_width = np.sqrt(successes * (trials - successes) / trials + 0.25) / (trials + 1)
    return centre - half_width, centre + half_width


def draw_rate(axes: Axes, edges: Array, values: Array, succeeded: Array, index: int, fewest: int = 1) -> None:
    trials = np.histogram(values, edges)[0].astype(float)
    trials[trials < fewest] = np.nan
    successes = np.histogram(values[succeeded], edges)[0]
    rate = successes / trials
    draw_points(axes, edges, rate, np.abs(np.array(wilson_interval(successes, trials)) - rate), index)


def width(values: Array) -> float:
    """Half the central 68% interval, or NaN for too few values."""
    fewest = 20
    return float(np.ptp(np.quantile(values, [0.16, 0.84])) / 2) if len(values) >= fewest else np.nan


def draw_histograms(axes: Axes, columns: Sequence[Array], bins: int | Array, label: str, counted: str) -> None:
    edges = np.histogram_bin_edges(np.concatenate(columns), bins)
    for index, column in enumerate(columns):
        axes.stairs(np.histogram(column, edges)[0], edges, **line_style(index))
    axes.set(xlabel=label, ylabel=counted)
    axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
