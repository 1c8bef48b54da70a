#!/usr/bin/env python3
"""Compile the README's example and the light header afresh, and compare the cost of each with its budget."""

import argparse
import os
import sys
from pathlib import Path
from typing import NamedTuple

GIGABYTE = 2**20  # in the kB that Linux counts
LIGHT_HEADER_SECONDS = 5


class Cost(NamedTuple):
    seconds: float  # of processor time
    gigabytes: float  # of the largest process


def measure(build: Path, target: str) -> Cost:
    for earlier in build.glob(f"*/CMakeFiles/{target}.dir/**/*.o"):
        earlier.unlink()
    command = ["cmake", "--build", str(build), "--target", target]
    process = os.posix_spawnp(command[0], command, os.environ | {"CCACHE_DISABLE": "1"})
    _, status, usage = os.wait4(process, 0)
    if status != 0:
        sys.exit(f"{target} cannot be built in {build}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / GIGABYTE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("build", type=Path, help="a build folder with TRELLIS_BUILD_TESTS")
    parser.add_argument("--seconds", type=float, default=45, help="of processor time, for the example")
    parser.add_argument("--gigabytes", type=float, default=1.2, help="of the largest process")
    parser.add_argument("--check-time", action="store_true", help="fail on time too, which depends on the machine")
    arguments = parser.parse_args()

    budgets = {
        "example_1_reconstruct": Cost(arguments.seconds, arguments.gigabytes),
        "light_header": Cost(LIGHT_HEADER_SECONDS, arguments.gigabytes),
    }
    over = []
    for target, budget in budgets.items():
        cost = measure(arguments.build, target)
        print(
            f"{target}: {cost.seconds:.1f} s of {budget.seconds:g}, {cost.gigabytes:.2f} GB of {budget.gigabytes:g}",
            flush=True,
        )
        if cost.gigabytes > budget.gigabytes or (arguments.check_time and cost.seconds > budget.seconds):
            over.append(target)
    if over:
        sys.exit(f"over budget: {', '.join(over)}")


if __name__ == "__main__":
    main()
