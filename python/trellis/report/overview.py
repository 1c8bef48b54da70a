"""Pictures that need no truth."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from .drawing import AXIS_LABELS, colour, draw_histograms, panels, prepare_axis
from .run import Run


def spectra(runs: Sequence[Run]) -> Figure:
    figure, row = panels(3, runs)
    for axes, variable in zip(row, ("pt", "eta", "phi"), strict=True):
        columns = [run.result.tracks[variable] for run in runs]
        edges = prepare_axis(axes, variable, columns)
        if variable == "pt":  # counts need bins of equal width
            edges = np.geomspace(*axes.get_xlim(), 40)
        draw_histograms(axes, columns, edges, AXIS_LABELS[variable], "tracks")
    return figure


def fit_quality(runs: Sequence[Run]) -> Figure:
    figure, (length, chi2, impact) = panels(3, runs)
    tables = [run.result.tracks for run in runs]
    lengths = [np.diff(run.result.hit_offsets) for run in runs]
    draw_histograms(length, lengths, np.arange(2.5, max(one.max(initial=3) for one in lengths) + 2), "hits", "tracks")
    reduced = [table.get("chi2", np.zeros(0)) / np.maximum(table.get("ndf", 1), 1) for table in tables]
    draw_histograms(chi2, reduced, np.linspace(0, 6, 49), r"$\chi^2$ per degree of freedom", "tracks")
    draw_histograms(impact, [table["d0"] for table in tables], np.linspace(-1, 1, 81), "$d_0$ (mm)", "tracks")
    return figure


def vertices(runs: Sequence[Run]) -> Figure:
    figure, (along, across, size) = panels(3, runs)
    x, y, z, tracks = (
        [(run.result.vertices or {}).get(name, np.zeros(0)) for run in runs] for name in ("x", "y", "z", "n_tracks")
    )
    draw_histograms(along, z, 30, "z (mm)", "vertices")
    for index in range(len(runs)):
        across.plot(x[index], y[index], ".", ms=4, color=colour(index))
    across.set(xlabel="x (mm)", ylabel="y (mm)")
    across.locator_params(nbins=5)
    largest = max(column.max(initial=10) for column in tracks)
    draw_histograms(size, tracks, np.unique(np.geomspace(1, largest + 1, 20).round()), "tracks", "vertices")
    size.set_xscale("log")
    return figure


def stage_times(runs: Sequence[Run]) -> Figure:
    figure, (axes,) = panels(1, runs)
    totals = [Counter[str]() for _ in runs]
    for total, run in zip(totals, runs, strict=True):
        for stage in run.result.summary.get("stages", []):
            total[stage["stage"]] += stage["seconds"] * 1e9 / max(run.figures["hits"], 1)
    names = list(dict.fromkeys(name for total in totals for name in total))
    bar_width = 0.8 / len(runs)
    for index, total in enumerate(totals):
        places = np.arange(len(names)) + (index + 0.5) * bar_width - 0.4
        axes.bar(places, [total[name] for name in names], bar_width, color=colour(index))
    axes.set_xticks(range(len(names)), names, parse_math=False)
    axes.set_ylabel("ns per hit")
    return figure
