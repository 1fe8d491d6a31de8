#!/bin/sh
# Builds the GPU check: weft and its GPU tests with HDF5 linked in, and the script that runs them.
# Usage: bundle.sh ARCHIVE.tar.gz
set -eu
archive=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
bundle=$scratch/weft-gpu-check
mkdir -p "$bundle" "$(dirname "$archive")"

folders() { pkg-config "$1" hdf5 | sed 's/-[IL]//g; s/ *$//; s/  */:/g'; }
C_INCLUDE_PATH=$(folders --cflags-only-I)${C_INCLUDE_PATH:+:$C_INCLUDE_PATH}
LIBRARY_PATH=$(folders --libs-only-L)${LIBRARY_PATH:+:$LIBRARY_PATH}
export C_INCLUDE_PATH LIBRARY_PATH

go build -tags hdf5static -ldflags '-s -w' -o "$bundle/weft" ./cmd/weft
for package in kernels/cuda nccl train/internal/events cmd/weft; do
	go test -c -vet=off -tags hdf5static -ldflags '-s -w' -o "$bundle/$(basename $package).test" ./$package
done
cp scripts/gpu-check.sh "$bundle/run"
tar -C "$scratch" -czf "$archive" weft-gpu-check

bytes=$(wc -c <"$archive")
[ "$bytes" -lt $((40 * 1024 * 1024)) ] || { echo "$archive is over 40 MiB" >&2 && exit 1; }
others=$(ldd "$bundle/weft" "$bundle"/*.test | grep '=>' | grep -Ev 'lib(c|m|dl|pthread|resolv)\.so') &&
	{ echo "the bundle needs more than libc: $others" >&2 && exit 1; }
echo "Wrote $archive ($((bytes / 1024 / 1024)) MiB). On a GPU machine: tar xzf $(basename "$archive") && weft-gpu-check/run"
