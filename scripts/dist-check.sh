#!/bin/sh
# Checks that weft trains outside the checkout, from the tarball and by make install from a clone
# of the last commit, and that go tool pprof opens each rank's profile.
# Usage: dist-check.sh ARCHIVE.tar.gz
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/unpacked"
tar -C "$scratch/unpacked" --strip-components=1 -xzf "$1"
git -c advice.detachedHead=false clone -q "file://$PWD" "$scratch/clone"
make -s -C "$scratch/clone" install PREFIX="$scratch/installed"
rm -rf "$scratch/clone"

for way in unpacked installed; do
	cd "$scratch/$way"
	env -i bin/weft generate events -o data --nodes 200 --edges 2000 --quiet >/dev/null
	env -i bin/weft train data -o run -n 2 --device cpu --epochs 12 --patience 0 --profile cpu --quiet >/dev/null
	for rank in 0 1; do
		go tool pprof -top "run/profiles/rank-$rank/cpu.pprof" >top
		grep -q kernels.MatMul top || { cat top && echo "$way: rank $rank's profile names no kernel" >&2 && exit 1; }
	done
done
echo "weft trains and profiles from the tarball, and from a clone."
