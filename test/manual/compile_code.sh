#!/usr/bin/env bash
# Checks the C++ blocks of the manual as one source file, without generating code. Errors name the page and its line.
# Usage: compile_code.sh COMPILER [OPTION...]
set -euo pipefail
cd "$(dirname "$0")/../.."

# The blocks of the README and of analysis.md are parts of examples, with which the Python tests compare them.
pages=(docs/{library,detectors,pixels,calibration,explain,io}.md)

# Compilers instantiate the library's kernels at the end of the file. That takes most of the time, and other tests
# cover it. So the last line stops the compiler, and the check passes if that line gives the first error.
last_line='static_assert(false, "all blocks compile");'

source=$(awk '/^```$/ { in_code = 0 }
              in_code
              /^```cpp$/ { in_code = 1; printf "#line %d \"%s\"\n", FNR + 1, FILENAME }' "${pages[@]}")
output=$(LC_ALL=C "$@" -std=c++20 -fsyntax-only -Wfatal-errors -x c++ - <<<"$source"$'\n'"$last_line" 2>&1) || true
grep -q 'error: .*all blocks compile' <<<"$output" || { echo "$output" >&2 && exit 1; }
