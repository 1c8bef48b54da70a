#!/usr/bin/env python3
"""Check the rules on the library's structure that no compiler in CI enforces."""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The folders of include/tracking, lowest first. Each may include itself and those of earlier rows.
LEVELS = [
    ["simd"],
    ["kokkos_ext"],
    ["kalman"],
    ["detector"],
    ["edm"],
    ["clustering", "timeframe", "binning", "seeding", "finding", "ambiguity", "fitting", "vertexing", "monitoring"],
    ["pipeline"],
    ["diagnostics", "diagnosis"],
    ["calibration", "analysis"],
]
# Headers of plain data and API lie below all folders.
PLAIN_HEADERS = [
    "beam.hpp",
    "calibration.hpp",
    "cluster_monitor.hpp",
    "compiled_tracker.hpp",
    "conditions.hpp",
    "decay.hpp",
    "describe.hpp",
    "digit_counters.hpp",
    "errors.hpp",
    "health.hpp",
    "hit.hpp",
    "hit_source.hpp",
    "lookup.hpp",
    "losses.hpp",
    "plan.hpp",
    "refit.hpp",
    "result.hpp",
    "result_views.hpp",
    "settings.hpp",
    "stream.hpp",
    "tallies.hpp",
    "time_table.hpp",
    "v0.hpp",
]
# Headers that run kernels, or the diagnosis, lie above all folders.
KERNEL_HEADERS = [
    "calibrate.hpp",
    "clusterer.hpp",
    "compiled_tracker_definition.hpp",
    "decay_fitter.hpp",
    "diagnose.hpp",
    "explain.hpp",
    "parameters.hpp",
    "propagator.hpp",
    "refitter.hpp",
    "residuals.hpp",
    "tracker.hpp",
    "tracker_pool.hpp",
    "v0_finder.hpp",
    "vertex_refitter.hpp",
]
RANKS = {part: rank for rank, row in enumerate([PLAIN_HEADERS, *LEVELS, KERNEL_HEADERS]) for part in row}

# These show that the public headers are enough.
CLIENTS = ["src", "python", "examples", "bench"]

TRACKING = "include/tracking/"
IO = "include/io/"  # it needs a compiled library, which a user of the other headers may lack
HOST_ONLY = "diagnosis"  # it needs no Kokkos, and so has no vector lanes
TARGET_NAMESPACE = "namespace trellis::detail::inline TRELLIS_TARGET"
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])(.+?)[>"]')
TRELLIS_DETAIL = re.compile(r"(?<![\w:])(::)?(trellis::)?detail::|\bnamespace\b.*\btrellis::detail\b")


def included_by(file: str, line: str) -> str:
    """The path from the project's root of what a line includes, or an empty string."""
    match = INCLUDE.match(line)
    if not match:
        return ""
    delimiter, name = match.groups()
    is_relative = delimiter == '"' and not name.startswith("tracking/")
    return posixpath.normpath(posixpath.join(posixpath.dirname(file) if is_relative else "include", name))


def part_of(header: str) -> str:
    """The folder of include/tracking that a header lies in, or its name if it lies in none."""
    return header.removeprefix(TRACKING).partition("/")[0]


def is_internal(file: str) -> bool:
    return file.startswith(TRACKING) and "/" in file.removeprefix(TRACKING)


def may_include(file: str, header: str) -> bool:
    if header.startswith(IO):
        return file.startswith(IO) or not file.startswith("include/")
    if not header.startswith(TRACKING):
        return True
    if file.startswith("include/geometry/"):
        return False
    if not file.startswith(TRACKING):
        return not is_internal(header)
    own, other = part_of(file), part_of(header)
    if own not in RANKS or other not in RANKS:
        return True  # reported once, for the unknown header itself
    if RANKS[own] == RANKS[other]:
        return own == other or not is_internal(file)
    return RANKS[own] > RANKS[other]


def unmarked_launches(lines: list[str]) -> Iterator[int]:
    """The lines with a lambda in a function without TRELLIS_LAUNCHER. CI has no GPU on which that would show."""
    marked = False
    for number, line in enumerate(lines, 1):
        if re.match(r"[A-Za-z\[]", line):
            marked = line.startswith("TRELLIS_LAUNCHER")
        if "KOKKOS_LAMBDA(" in line and not marked:
            yield number


def faults_of(file: str, text: str) -> Iterator[str]:
    lines = [line.partition("//")[0] for line in text.splitlines()]
    in_library = file.startswith("include/")

    if file.startswith(TRACKING) and part_of(file) not in RANKS:
        yield f"{file}: {part_of(file)} has no place in test/architecture/check.py"
    needs_namespace = is_internal(file) and file != TRACKING + "simd/target.hpp" and part_of(file) != HOST_ONLY
    if needs_namespace and not any(line.startswith(TARGET_NAMESPACE) for line in lines):
        yield f"{file}: it must open {TARGET_NAMESPACE}"

    for number, line in enumerate(lines, 1):
        header = included_by(file, line)
        if not may_include(file, header):
            yield f"{file}:{number}: it may not include {header}"
        if not in_library and TRELLIS_DETAIL.search(line):
            yield f"{file}:{number}: trellis::detail is not public"
    if in_library:
        for number in unmarked_launches(lines):
            yield f"{file}:{number}: its function needs TRELLIS_LAUNCHER"


def faults_under(root: Path) -> Iterator[str]:
    for folder in ["include", *CLIENTS]:
        for path in sorted((root / folder).rglob("*.[ch]pp")):
            yield from faults_of(path.relative_to(root).as_posix(), path.read_text())


if __name__ == "__main__":
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[2]
    sys.exit("\n".join(faults_under(root)) or None)
