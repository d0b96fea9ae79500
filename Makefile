# Meson does the building; these are the everyday commands.
BUILD ?= build
# Debian's pytest belongs to Debian's Python, which may not be first on PATH.
PYTHON ?= /usr/bin/python3
PREFIX ?= /usr/local
LIBDIR ?= lib
WORKERS ?= 2
export PYTHONDONTWRITEBYTECODE = 1

.PHONY: all demo test test-sanitized test-threads test-guest test-arm64 compile-arm64
.PHONY: test-jdks test-firefox fuzz bench lint format clean
.PHONY: place install uninstall deb baselines test-install test-fresh test-clients test-release
.NOTPARALLEL:

all: $(BUILD)/build.ninja
	@ninja -C $(BUILD)

$(BUILD)/build.ninja:
	@scripts/install-packages build
	meson setup $(BUILD) --libdir=lib $(MESON_FLAGS)

demo: all
	$(CC) -O2 -g -fomit-frame-pointer examples/known_split.c -o $(BUILD)/known_split
	$(BUILD)/uncork profile -f -o $(BUILD)/demo.data --page $(BUILD)/demo.html -- $(BUILD)/known_split
	$(BUILD)/uncork export -i $(BUILD)/demo.data -o $(BUILD)/demo.svg
	@echo "The flame graph alone is $(BUILD)/demo.svg."

place: $(BUILD)/build.ninja
	@meson configure $(BUILD) --prefix="$(PREFIX)" --libdir="$(LIBDIR)"

install: place all
	meson install -C $(BUILD) --quiet --no-rebuild
	@[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || PATH="$$PATH:/sbin" ldconfig

uninstall: place all
	@scripts/uninstall $(BUILD)

deb:
	@scripts/install-packages build deb
	@scripts/build-deb $(BUILD)/deb

baselines: all
	@scripts/install-packages test
	$(BUILD)/uncork --describe | scripts/check-flags tests/baselines/flags.txt --update
	scripts/check-abi $(BUILD)/lib/libuncork.so include tests/baselines/libuncork.abi --update

test: all
	@scripts/install-packages test
	@ninja -C $(BUILD) unit-tests tests/fuzz/replay
	@UNCORK_BUILD=$(BUILD) $(PYTHON) -m pytest -n $(WORKERS) --dist loadfile $(TESTS)

test-sanitized:
	@$(MAKE) --no-print-directory test BUILD=build-sanitize \
		MESON_FLAGS="$(MESON_FLAGS) -Db_sanitize=address,undefined -Doptimization=1"

THREADED_TESTS = tests/unit/test_many_cpus.c tests/commands/test_races.py \
	tests/commands/test_outer_stacks.py::test_as_root_and_with_several_unwinders \
	tests/commands/test_python.py::test_several_unwinders_at_once \
	tests/commands/test_node.py::test_a_running_process \
	tests/commands/test_heap.py::test_python_frames \
	tests/commands/test_large_recordings.py tests/commands/test_progress.py \
	tests/commands/test_kernel_names.py tests/commands/test_load.py
test-threads:
	@$(MAKE) --no-print-directory test BUILD=build-sanitize-threads TESTS="$(THREADED_TESTS)" \
		MESON_FLAGS="$(MESON_FLAGS) -Db_sanitize=thread -Doptimization=1"

test-jdks:
	@scripts/install-jdks
	@UNCORK_ALL_JDKS=1 $(MAKE) --no-print-directory test TESTS=tests/commands/test_java.py WORKERS=0

# 0.1.0, whose recordings every later build must read.
RELEASE = c501d6d9e4d0758677958fae5c7666c8ac54aa80
test-release: all
	@scripts/build-release $(RELEASE) build-release/$(RELEASE)
	@UNCORK_RELEASE=build-release/$(RELEASE)/build/uncork $(MAKE) --no-print-directory test \
		TESTS=tests/commands/test_released_recordings.py

test-guest: all
	@scripts/install-guest amd64
	@UNCORK_GUEST=amd64 UNCORK_BUILD=$(BUILD) $(PYTHON) -m pytest $(or $(TESTS),tests/guest)

# This machine's uncork reads what the guest's has recorded.
test-arm64: all
	@scripts/setup-arm64 build-arm64 $(MESON_FLAGS)
	@ninja -C build-arm64
	@scripts/install-guest arm64
	@UNCORK_GUEST=arm64 UNCORK_BUILD=$(BUILD) $(PYTHON) -m pytest $(or $(TESTS),tests/guest)

compile-arm64:
	@scripts/setup-arm64 build-arm64-plain --buildtype=plain -Dwerror=true
	@ninja -C build-arm64-plain

FUZZ_SECONDS ?= 600
fuzz: all
	@scripts/install-packages test fuzz
	@test -e build-fuzz/build.ninja || CC=clang meson setup build-fuzz -Doptimization=1 \
		-Db_sanitize=address,undefined -Db_lundef=false \
		-Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
	@ninja -C build-fuzz tests/fuzz/fuzzer
	@UNCORK_BUILD=$(BUILD) PYTHONPATH=tests $(PYTHON) tests/fuzz/run.py \
		build-fuzz/tests/fuzz/fuzzer $(FUZZ_SECONDS) $(TARGETS)

test-install:
	@UNCORK_INSTALL=1 $(MAKE) --no-print-directory test TESTS=tests/installing/test_install.py

test-fresh:
	@scripts/install-packages fresh
	@scripts/test-fresh-root

test-clients:
	@scripts/install-clients
	@UNCORK_CLIENTS=1 $(MAKE) --no-print-directory test TESTS=tests/commands/test_clients.py

test-firefox:
	@scripts/install-packages firefox
	@UNCORK_BROWSER=firefox $(MAKE) --no-print-directory test WORKERS=0 \
		TESTS="$(wildcard tests/commands/test_page*.py)"

bench: all
	@scripts/install-packages bench
	@scripts/install-peers || echo "The rows that need a missing peer will be skipped."
	@scripts/install-pythons || echo "The rows that need a missing Python will be skipped."
	@scripts/install-nodes || echo "The rows that need a missing Node will be skipped."
	@scripts/install-jdks || echo "The rows that need a missing JDK will be skipped."
	@$(PYTHON) bench/run.py $(BUILD)/uncork $(BENCHMARKS)

lint: all
	@scripts/install-packages lint
	@scripts/install-nodes 24
	@scripts/lint $(BUILD)

format:
	git ls-files -co --exclude-standard '*.[ch]' '*.cpp' | xargs clang-format -i

clean:
	rm -rf build build-sanitize build-sanitize-threads build-fuzz build-arm64 build-arm64-plain \
		build-release
