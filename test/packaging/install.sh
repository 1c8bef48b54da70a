#!/usr/bin/env bash
# usage: install.sh CMAKE BUILD WORK
# Installs a build into WORK/installed, unpacks its archive into WORK/unpacked, and runs the command of each.
set -euo pipefail
cmake=$1 build=$2 work=$3

rm -rf "$work"/{installed,archive,unpacked,job}
mkdir -p "$work"/{unpacked,job}
"$cmake" --install "$build" --prefix "$work/installed"
"$(dirname "$cmake")/cpack" --config "$build/CPackConfig.cmake" -B "$work/archive"
tar -xzf "$work"/archive/trellis-*.tar.gz -C "$work/unpacked" --strip-components=1

cd "$work/job"
../installed/bin/trellis simulate --detector its2 -o sample
for copy in installed unpacked; do
  "../$copy/bin/trellis" reco sample -o "$copy"
  (($(wc -l <"$copy/tracks.csv") > 10))
done
