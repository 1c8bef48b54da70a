#!/usr/bin/env bash
# Writes the reference of the public headers to build/reference. Fails if a public type has no comment, or if Doxygen
# cannot read one.
set -euo pipefail
cd "$(dirname "$0")/../.."

rm -rf build/reference
mkdir -p build
warnings=$(doxygen docs/doxygen/Doxyfile 2>&1) || { echo "$warnings" >&2 && exit 1; }

# A member whose name says everything needs no comment.
if grep -vE '^$|\((variable|function|friend)\) of .* is not documented' <<<"$warnings" >&2; then exit 1; fi
echo "The reference is in build/reference/index.html"
