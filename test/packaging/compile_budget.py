#!/usr/bin/env python3
"""Compile the README's example afresh, in a build with TRELLIS_BUILD_TESTS, and compare the cost with its budget."""

import argparse
import os
import resource
import subprocess
import sys
from pathlib import Path

TARGET = "example_1_reconstruct"
GIGABYTE = 2**20  # in the kB that Linux counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--seconds", type=float, default=30, help="of processor time")
    parser.add_argument("--gigabytes", type=float, default=1, help="of the largest process")
    budget = parser.parse_args()

    for earlier in budget.build.glob(f"examples/CMakeFiles/{TARGET}.dir/*.o"):
        earlier.unlink()
    command = ["cmake", "--build", str(budget.build), "--target", TARGET]
    if subprocess.run(command, env=os.environ | {"CCACHE_DISABLE": "1"}).returncode != 0:
        sys.exit(f"{TARGET} cannot be built in {budget.build}")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, gigabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / GIGABYTE
    print(f"{seconds:.1f} s of {budget.seconds:g}, {gigabytes:.2f} GB of {budget.gigabytes:g}")
    if seconds > budget.seconds or gigabytes > budget.gigabytes:
        sys.exit("over budget")


if __name__ == "__main__":
    main()
