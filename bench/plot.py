"""Draw the benchmarks' results: python bench/plot.py OUTPUT.png LABEL=RESULTS.json ..."""

import json
import re
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

# A panel's title and x axis, and the benchmarks that it shows, with x as the pattern's group.
PANELS = [
    ("One ITS2 collision", "particles per unit of eta", r"multiplicity/dn_deta:(\d+)"),
    ("One crossing in CMS's pixels", "collisions", r"pile_up/collisions:(\d+)"),
    ("A long Pb-Pb input", "threads", r"its2-pbpb/million_hits:8/threads:(\d+)/feeds:1/"),
    ("Long Pb-Pb inputs", "trackers side by side", r"its2-pbpb/million_hits:8/threads:1/feeds:(\d+)"),
]


def curve(runs: list[dict[str, Any]], pattern: str) -> dict[int, float]:
    """Million hits a second against x, of the best repetition."""
    points: dict[int, float] = {}
    for run in runs:
        if (match := re.match(pattern, run["name"])) and "hits/s" in run and run["run_type"] == "iteration":
            points[int(match[1])] = max(points.get(int(match[1]), 0), run["hits/s"] / 1e6)
    return dict(sorted(points.items()))


def draw(output: str, results: dict[str, list[dict[str, Any]]]) -> None:
    figure, panels = plt.subplots(1, len(PANELS), figsize=(13, 3.2), layout="constrained")
    for axes, (title, label, pattern) in zip(panels, PANELS, strict=True):
        for index, (name, runs) in enumerate(results.items()):
            if len(points := curve(runs, pattern)) > 1:
                axes.plot(list(points), list(points.values()), "o-", color=f"C{index}", label=name)
        axes.set(title=title, xlabel=label, ylabel="million hits / s", ylim=0)
        axes.grid(alpha=0.3)
        if axes.lines:
            axes.legend()
    figure.savefig(output, dpi=80)


if __name__ == "__main__":
    if len(sys.argv) < 3 or not all("=" in argument for argument in sys.argv[2:]):
        sys.exit(__doc__)
    files = dict(argument.split("=", 1) for argument in sys.argv[2:])
    draw(sys.argv[1], {name: json.loads(Path(file).read_text())["benchmarks"] for name, file in files.items()})
