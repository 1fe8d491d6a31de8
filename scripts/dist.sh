#!/bin/sh
# Builds the tarball: weft with HDF5 linked in, its docs, and the licences of all that is linked in.
# The same commit, compilers and libraries give the same bytes.
# Usage: dist.sh VERSION ARCHIVE.tar.gz
set -eu
umask 022
version=$1 archive=$2
name=$(basename "$archive" .tar.gz)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
top=$scratch/$name
mkdir -p "$top/bin" "$top/licenses" "$(dirname "$archive")"

. scripts/static.sh
go build -trimpath -buildvcs=false -tags hdf5static -ldflags "-w -X github.com/weftgraph/weft/cmd/cli.version=$version" -o "$top/bin/weft" ./cmd/weft
needs_only_libc "$top/bin/weft"
cp -R README.md docs "$top"

# notices NAME PATH... copies those of the paths that exist. WEFT_LICENSES/NAME stands in for them.
notices() {
	of=$1 into=$top/licenses/$1
	shift
	mkdir -p "$into"
	for path in "$@" "${WEFT_LICENSES:-/nonexistent}/$of"; do
		[ ! -e "$path" ] || cp -RL --no-preserve=mode "$path" "$into"
	done
	[ -n "$(ls "$into")" ] || {
		echo "The licence of $of was not found; put it in a file named $of, and set WEFT_LICENSES to that file's folder." >&2
		exit 1
	}
}
notices go "$(go env GOROOT)/LICENSE" "$(go env GOROOT)/PATENTS"
notices hdf5 /usr/share/doc/libhdf5-dev/copyright /usr/share/licenses/hdf5
notices libaec /usr/share/doc/libaec-dev/copyright /usr/share/licenses/libaec
notices zlib /usr/share/doc/zlib1g-dev/copyright /usr/share/licenses/zlib*
go list -deps -tags hdf5static -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/weft >"$scratch/modules"
sort -u "$scratch/modules" | while read -r module folder; do
	notices "$module" "$folder"/*LICEN[CS]E* "$folder"/licenses "$folder"/COPYING* "$folder"/NOTICE* "$folder"/PATENTS
done

when=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || echo 0)}
tar -C "$scratch" --sort=name --mtime="@$when" --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX --format=gnu -cf "$scratch/$name.tar" "$name"
gzip -n "$scratch/$name.tar"
mv "$scratch/$name.tar.gz" "$archive"
echo "Wrote $archive ($(($(wc -c <"$archive") / 1024 / 1024)) MiB)."
