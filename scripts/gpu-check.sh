#!/bin/sh
# Checks and times weft on this machine's GPUs. It is the bundle's one command.
set -u
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export WEFT_REAL_GPU=1
failed=""

# part NAME SECONDS COMMAND...: the limits add up to under five minutes.
part() {
	name=$1 limit=$2
	shift 2
	printf '\n== %s\n' "$name"
	timeout -k 2 "$((limit * ${WEFT_CHECK_SLOWNESS:-1}))" "$@" >"$scratch/log" 2>&1
	status=$?
	grep -Ev '^(=== |    --- PASS: .*/.*/|PASS$|goos|goarch|pkg|cpu:)' "$scratch/log"
	[ $status != 124 ] || echo "it ran past its $limit s"
	[ $status = 0 ] || failed="$failed, $name"
}

part "This machine" 20 "$here/weft" doctor
if ! grep -q '^gpu  *ok' "$scratch/log" || ! grep -q '^cublas  *ok' "$scratch/log"; then
	printf '\nFAILED: there is no GPU to check; the lines above say what is missing.\n'
	exit 1
fi
part "Operations" 50 "$here/cuda.test" -test.run '^TestGPU' -test.v
part "Collectives" 60 "$here/nccl.test" -test.run '^TestGPU' -test.v
part "CPU against GPU" 45 "$here/events.test" -test.run '^TestGPU' -test.v
part "Timings of operations" 20 "$here/cuda.test" -test.run '^$' -test.bench . -test.benchtime 100ms
part "A generated stream" 5 "$here/weft" generate events -o "$scratch/data" --nodes 2000 --edges "${WEFT_CHECK_EVENTS:-60000}"
for flags in "--device cpu" "--device cuda" "--device cuda --batch 2000" "--device cuda --batch 2000 --tf32"; do
	# shellcheck disable=SC2086 # the flags are words
	part "Epochs with $flags" 20 "$here/weft" train "$scratch/data" -o "$scratch/run" --force --epochs 2 $flags
done

[ -z "$failed" ] || { printf '\nFAILED: %s\n' "${failed#, }" && exit 1; }
printf '\nAll passed.\n'
