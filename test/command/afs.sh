#!/usr/bin/env bash
# usage: afs.sh TRELLIS LIKE_AFS
# On a file system like AFS, a result replaces an earlier one and keeps the user's files.
set -euo pipefail
trellis=$1 like_afs=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$trellis" simulate --detector its2 -o sample
"$trellis" reco sample -o results/run
mv results/run/tracks.csv .
echo old >results/run/tracks.csv
mkdir results/run/plots
echo kept | tee results/run/report.html >results/run/plots/mine.txt

export LD_PRELOAD=$like_afs
if ln tracks.csv linked.csv 2>/dev/null; then exit 1; fi
"$trellis" reco sample -o results/run
cmp tracks.csv results/run/tracks.csv
[[ $(cat results/run/{report.html,plots/mine.txt}) == $'kept\nkept' && $(ls -A results) == run ]]
