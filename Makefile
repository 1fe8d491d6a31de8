# make demo, test, lint, bench, install, dist. docs/internals/development.md describes them all.
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null)
DIST = build/weft-$(or $(VERSION),unknown)-linux-$(shell go env GOARCH).tar.gz
GO_BUILD := go build -trimpath -ldflags "-X github.com/weftgraph/weft/cmd/cli.version=$(VERSION)"

# Where scripts/tools.sh puts the optional tools.
export WEFT_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/weft
CUDA12 = $(WEFT_TOOLS)/cuda12/targets/x86_64-linux
export CGO_ENABLED := 1

# HDF5_ROOT names an HDF5 that pkg-config need not know. The targets that link HDF5 in find it through scripts/static.sh.
ifneq ($(HDF5_ROOT),)
override HDF5_ROOT := $(abspath $(or $(wildcard $(HDF5_ROOT)),$(HDF5_ROOT)))
export HDF5_ROOT
SHARED_HDF5 := build test test-race lint bench bench-quick generate
$(SHARED_HDF5): export PKG_CONFIG := true
$(SHARED_HDF5): export CGO_CPPFLAGS := $(shell scripts/hdf5-flags.sh '$(HDF5_ROOT)' --cflags 2>/dev/null) $(CGO_CPPFLAGS)
$(SHARED_HDF5): export CGO_LDFLAGS := $(shell scripts/hdf5-flags.sh '$(HDF5_ROOT)' --libs 2>/dev/null) $(or $(CGO_LDFLAGS),-O2 -g)
endif

.PHONY: build demo test test-race test-cpus test-python lint bench bench-quick install dist dist-check generate gpu-check clean

build:
	@scripts/setup.sh build
	$(GO_BUILD) -o bin/weft ./cmd/weft

demo: build
	bin/weft generate events -o build/demo/events --force
	bin/weft train build/demo/events -o build/demo/run -n 2 --epochs 3 --force

test:
	@scripts/setup.sh test
	go test -timeout 30m ./...

test-race:
	@scripts/setup.sh test
	go test -race ./spmd/... ./train/internal/optimiser
	go test -race ./train/internal/events -run 'TestEveryExact|TestOverlap|TestStaleness|TestSamplers'

# The kernels of processors that this one is not: AVX-512 from narrower instructions, and NEON under QEMU.
test-cpus:
	@scripts/setup.sh cross
	CGO_CFLAGS="-O2 -Wno-psabi -DWEFT_EMULATE_AVX512" go test ./kernels/cpu -run 'Test[KT].*/avx512'
	GOARCH=arm64 CC=aarch64-linux-gnu-gcc go test ./kernels/cpu -run TestKernels -exec 'qemu-aarch64 -L /usr/aarch64-linux-gnu'

# The Python package, installed outside the checkout, against this build.
test-python: build
	@scripts/tools.sh python
	WEFT_BINARY=$(CURDIR)/bin/weft python/tests/installed.sh $(WEFT_TOOLS)/python/bin/python

lint:
	@scripts/setup.sh build
	@scripts/tools.sh lint peers python cuda12
	go vet ./...
	C_INCLUDE_PATH=$(CUDA12)/include LIBRARY_PATH=$(CUDA12)/lib/stubs go vet -tags gorgonia ./kernels/cuda/...
	$(WEFT_TOOLS)/lint/bin/golangci-lint run
	cd bench/peers && $(WEFT_TOOLS)/peers/bin/ruff check && $(WEFT_TOOLS)/peers/bin/mypy --cache-dir $(WEFT_TOOLS)/mypy .
	cd python && $(WEFT_TOOLS)/python/bin/ruff check && $(WEFT_TOOLS)/python/bin/ruff format --check
	cd python && $(WEFT_TOOLS)/python/bin/mypy --cache-dir $(WEFT_TOOLS)/mypy-python

# ONLY=speed,techniques makes only those tables, and ONLY=all the slow ones too. ROUNDS=5 gives each so many.
# EARLIER names the binary of an earlier release, to time it too.
bench: build
	@scripts/setup.sh bench
	@scripts/tools.sh peers highs
	WEFT_LIBHIGHS=$(WEFT_TOOLS)/highs/lib/libhighs.so.1 go run ./bench -python $(or $(PYTHON),$(WEFT_TOOLS)/peers/bin/python) -only "$(ONLY)" -rounds $(or $(ROUNDS),0) -earlier "$(EARLIER)"

bench-quick: build
	go run ./bench -quick -only "$(ONLY)"

install: build
	install -D bin/weft $(DESTDIR)$(PREFIX)/bin/weft

dist:
	@scripts/setup.sh build
	rm -f build/weft-*-linux-*.tar.gz
	scripts/dist.sh "$(VERSION)" $(DIST)

dist-check: dist
	scripts/dist-check.sh $(DIST)

generate:
	@scripts/tools.sh nvrtc
	go generate ./...

gpu-check:
	@scripts/setup.sh build
	scripts/bundle.sh build/weft-gpu-check.tar.gz

.PHONY: gpu-check-doubles
gpu-check-doubles: gpu-check
	@scripts/tools.sh peers
	scripts/gpu-check-doubles.sh build/weft-gpu-check.tar.gz

clean:
	rm -rf bin build
