#!/bin/bash
# Trains with a weft binary on four ranks, as two hosts in network namespaces, under both MPIs.
# Prints each MPI's name, the MB on the link between the hosts, and the seconds of an epoch when that is throttled.
# Usage, as root: two-hosts.sh EVENTS WEFT
set -eu
site=$(cd "$(dirname "$0")/../cmd/weft/testdata/site" && pwd)
if [ $$ != 1 ]; then
	exec unshare --pid --mount --net --fork "$0" "$@"
fi
"$site/network.sh" </dev/null >/dev/null
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp UCX_TLS=self,sm,tcp

events=$1
weft=$2
openmpi() { "$site/on" alpha mpirun.openmpi -n 4 --host alpha:2,beta:2 --bind-to none --mca plm_rsh_agent "$site/rsh" "$@"; }
mpich() { "$site/on" alpha mpirun.mpich -n 4 -hosts alpha:2,beta:2 -launcher rsh -launcher-exec "$site/rsh" "$@"; }
link_bytes() { "$site/on" alpha awk '$1 == "wire:" { print $2 + $10 }' /proc/net/dev; }

for host in alpha beta; do
	"$site/on" $host tc qdisc add dev wire root tbf rate "${RATE:-200mbit}" burst 64kb latency 200ms
done
for mpi in "openmpi:Open MPI" mpich:MPICH; do
	before=$(link_bytes)
	${mpi%:*} "$weft" train "$events" -o "$scratch/run" --epochs 2 --batch 800 --threads 1 --quiet >"$scratch/log" 2>&1 </dev/null ||
		{ cat "$scratch/log" >&2 && exit 1; }
	seconds=$(sed -n '2s/.*"train_seconds": *\([0-9.]*\).*/\1/p' "$scratch/run/metrics.jsonl")
	printf '%s: %d %.2f\n' "${mpi#*:}" $((($(link_bytes) - before) / 1000000)) "$seconds"
	rm -rf "$scratch/run"
done
