"""Pictures that compare with the truth. Each skips the runs that have none."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._tables import Table
from .drawing import Array, draw_histograms, draw_points, draw_rate, line_style, panels, prepare_axis, width
from .run import Run

MICROMETRES = 1000  # in a mm
FEWEST_IN_BIN = 10  # with fewer, the error bar would set the scale of the picture


def _with_truth(runs: Sequence[Run]) -> list[tuple[int, Run]]:
    return [(index, run) for index, run in enumerate(runs) if run.has_truth]


def _draw_rates(
    row: Sequence[Axes], runs: Sequence[Run], name: str, rows: Callable[[Run], Table], counts: Callable[[Table], Array]
) -> None:
    for axes, variable in zip(row, ("pt", "eta", "phi"), strict=True):
        tables = {index: run.in_range(rows(run), but=variable) for index, run in _with_truth(runs)}
        edges = prepare_axis(axes, variable, [table[variable] for table in tables.values()])
        for index, table in tables.items():
            draw_rate(axes, edges, table[variable], counts(table), index, FEWEST_IN_BIN)
        axes.set_ylabel(name)


def _rates(runs: Sequence[Run], name: str, rows: Callable[[Run], Table], counts: Callable[[Table], Array]) -> Figure:
    figure, row = panels(3, runs)
    _draw_rates(row, runs, name, rows, counts)
    return figure


def efficiency(runs: Sequence[Run]) -> Figure:
    """With the acceptance below it, since it says nothing of the particles that are not findable."""
    figure, axes = panels(3, runs, rows=2)
    _draw_rates(axes[:3], runs, "efficiency", lambda run: run.primaries, lambda particles: particles["found"])
    _draw_rates(axes[3:], runs, "acceptance", lambda run: run.all_primaries, lambda particles: particles["findable"])
    return figure


def fake_rate(runs: Sequence[Run]) -> Figure:
    return _rates(runs, "fake rate", lambda run: run.labelled_tracks, lambda tracks: ~tracks["matches"])


def duplicate_rate(runs: Sequence[Run]) -> Figure:
    def is_duplicate(tracks: Table) -> Array:
        repeats = tracks["matches"].copy()
        matched = np.flatnonzero(repeats)
        repeats[matched[np.unique(tracks["particle_id"][matched], return_index=True)[1]]] = False
        return repeats

    return _rates(runs, "duplicate rate", lambda run: run.labelled_tracks, is_duplicate)


def resolutions(runs: Sequence[Run]) -> Figure:
    figure, grid = panels(3, runs, rows=2)
    quantities = (
        ("relative_pt", 100, r"$p_\mathrm{T}$ resolution (%)"),
        ("d0", MICROMETRES, r"$d_0$ resolution ($\mu$m)"),
        ("z0", MICROMETRES, r"$z_0$ resolution ($\mu$m)"),
    )
    for axes, (variable, (name, scale, label)) in zip(grid, product(("pt", "eta"), quantities), strict=True):
        tables = {
            index: run.residuals_of(run.in_range(run.primaries, but=variable)) for index, run in _with_truth(runs)
        }
        edges = prepare_axis(axes, variable, [table[variable] for table in tables.values()])
        for index, table in tables.items():
            bins = np.digitize(table[variable], edges)
            groups = [scale * table[name][bins == i] for i in range(1, len(edges))]
            widths = np.array([width(group) for group in groups])
            # For a Gaussian, this width is known to 0.96 / sqrt(n) of itself.
            draw_points(axes, edges, widths, widths / np.sqrt([max(len(group), 1) for group in groups]), index)
        axes.set_ylabel(label)
        axes.set_ylim(bottom=0)
    return figure


def pulls(runs: Sequence[Run]) -> Figure:
    figure, row = panels(3, runs)
    edges = np.linspace(-5, 5, 51)
    for axes, (name, label) in zip(
        row, {"qopt": r"$q/p_\mathrm{T}$", "d0": "$d_0$", "z0": "$z_0$"}.items(), strict=True
    ):
        axes.plot(edges, np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi), color="grey", ls=":", label="unit Gaussian")
        for index, run in _with_truth(runs):
            sigma = run.residuals.get(f"sigma_{name}", np.zeros(0))
            if not np.any(sigma > 0) or np.all(np.isnan(run.residuals[name])):
                continue
            values = run.residuals[name][sigma > 0] / sigma[sigma > 0]
            density = np.histogram(values, edges)[0] / (len(values) * np.diff(edges))
            summary = f"median {np.median(values):+.2f}, width {width(values):.2f}"
            axes.stairs(density, edges, label=summary, **line_style(index))
        axes.set(xlabel=f"pull of {label}", ylabel="density", ylim=(0, 1.35 * axes.get_ylim()[1]))
        axes.legend(loc="upper left", fontsize="small", frameon=False)
    return figure


def vertex_finding(runs: Sequence[Run]) -> Figure:
    figure, (found, across, along) = panels(3, runs)
    misses = {axis: [np.zeros(0)] * len(runs) for axis in "xz"}
    edges = np.array([2, 3, 5, 10, 20, 50, 100, 300, 1000, 10000])
    reach = edges[3]
    for index, run in _with_truth(runs):
        if run.sample.vertices is None or run.result.vertices is None:
            continue
        partner = run.matching.vertices["found_vertex"]
        draw_rate(found, edges, run.sample.vertices["n_charged"], partner >= 0, index)
        reach = max(reach, 2 * run.sample.vertices["n_charged"].max(initial=0))
        for axis, columns in misses.items():
            true_position = run.sample.vertices[axis][partner >= 0]
            columns[index] = MICROMETRES * (run.result.vertices[axis][partner[partner >= 0]] - true_position)
    found.set(xlim=(edges[0], reach), xscale="log", xlabel=r"charged primaries in $|\eta| < 1$", ylabel="efficiency")
    for axes, axis in ((across, "x"), (along, "z")):
        draw_histograms(axes, misses[axis], 40, rf"found minus true {axis} ($\mu$m)", "vertices")
    return figure
