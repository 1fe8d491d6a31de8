#!/bin/sh
# Checks and times weft on this machine's GPUs. It is the bundle's one command.
set -u
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export WEFT_REAL_GPU=1 NCCL_DEBUG="${NCCL_DEBUG:-WARN}"
failed="" skipped=""

# part NAME SECONDS COMMAND...: the limits add up to under seven minutes.
part() {
	name=$1 limit=$2
	shift 2
	printf '\n== %s\n' "$name"
	timeout -k 2 "$((limit * ${WEFT_CHECK_SLOWNESS:-1}))" "$@" >"$scratch/log" 2>&1
	status=$?
	grep -Ev '^(=== |    --- PASS: .*/.*/|PASS$|goos|goarch|pkg|cpu:)' "$scratch/log"
	[ $status != 124 ] || echo "it ran past its $limit s"
	skipped="$skipped$(sed -n 's/^ *--- SKIP: \([^ ]*\).*/ \1/p' "$scratch/log" | tr -d '\n')"
	[ $status = 0 ] || failed="$failed, $name"
}

part "This machine" 15 "$here/weft" doctor
cards=$(grep -c '^gpu  *ok' "$scratch/log")
if [ "$cards" = 0 ] || ! grep -q '^cublas  *ok' "$scratch/log"; then
	printf '\nFAILED: weft cannot use a GPU here; the lines above say why.\n'
	exit 1
fi
part "Operations" 30 "$here/cuda.test" -test.run '^TestGPU' -test.v
part "Collectives" 65 "$here/nccl.test" -test.run '^TestGPU' -test.v
part "CPU against GPU, on events" 70 "$here/events.test" -test.run '^TestGPU' -test.v
part "CPU against GPU, on snapshots and static graphs" 110 "$here/weft.test" -test.run '^TestGPUTrains' -test.v
part "Timings of operations" 15 "$here/cuda.test" -test.run '^$' -test.bench . -test.benchtime 100ms
part "A generated stream" 4 "$here/weft" generate events -o "$scratch/data" --nodes 2000 --edges "${WEFT_CHECK_EVENTS:-40000}"

# epochs SECONDS FLAG...
epochs() {
	seconds=$1
	shift
	part "Epochs with $*" "$seconds" "$here/weft" train "$scratch/data" -o "$scratch/run" --force --epochs 2 "$@"
}
epochs 15 --device cpu
epochs 10 --device cuda
epochs 10 --device cuda --batch 2000
epochs 10 --device cuda --batch 2000 --tf32
[ "$cards" = 1 ] || epochs 25 --device cuda --batch 2000 -n 2

part "A generated signal" 4 "$here/weft" generate signal -o "$scratch/signal" --nodes 200 --edges 1500 --snapshots 600
for graphs in 0 1; do
	part "Epochs of T-GCN with WEFT_CUDA_GRAPHS=$graphs" 12 env WEFT_CUDA_GRAPHS=$graphs \
		"$here/weft" train "$scratch/signal" -o "$scratch/run" --force --epochs 5 --model tgcn --device cuda
done

[ -z "$skipped" ] || printf '\nNot checked on this machine:%s\n' "$skipped"
[ -z "$failed" ] || { printf '\nFAILED: %s\n' "${failed#, }" && exit 1; }
printf '\nAll that ran has passed.\n'
