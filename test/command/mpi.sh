#!/usr/bin/env bash
# usage: mpi.sh TRELLIS MPIEXEC
# Two ranks give the results of one process, go on past a bad sample, and resume.
set -euo pipefail
trellis=$1 mpiexec=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# For containers, which have one user and may have one core.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1

for events in 1 2 3 4; do
  "$trellis" simulate --detector its2 --events "$events" --seed "$events" -o "samples/$events"
done
"$trellis" reco samples/* -o alone

# Tasks of Slurm that MPI does not join must not all do the same samples. A step of one needs no MPI.
if SLURM_STEP_NUM_TASKS=2 "$trellis" reco samples/1 -o unjoined 2>errors.log; then exit 1; fi
grep -e --mpi=pmix errors.log
SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 OMPI_MCA_pml=none "$trellis" reco samples/1 -o one

mv samples/2/detector.json .
status=0
"$mpiexec" -n 2 "$trellis" reco samples/* -o shared >first.log 2>errors.log || status=$?
((status == 1))
grep 'samples/2/detector.json' errors.log
(($(grep -c ' tracks and ' first.log) == 3))

mv detector.json samples/2
"$mpiexec" -n 2 "$trellis" reco samples/* -o shared --resume >second.log
(($(grep -c 'complete already' second.log) == 3))
diff --recursive --exclude summary.json alone shared
