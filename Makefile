# Each target does its own set-up, in .venv. It needs Python 3.10 to 3.13 and a C compiler.
#
#   make bench ARGS="--json"     measures the speed, beside NLE's
#   make test ARGS="-k seeds"    runs the tests, on up to 8 cores; JOBS=0 runs them in one process
#   make test-long               runs the tests that take too long for that
#   make test-portable           tests the build that aarch64 gets, with none of the tricks for x86-64
#   make test-tsan               runs the threads under GCC's ThreadSanitizer
#   make test-aarch64            runs the quick tests for aarch64 under qemu; tests/native/emulated says what it needs
#   make wheel                   puts a wheel in dist/, which installs with no compiler on glibc 2.28 or later
#   make lint                    checks style and types

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTENSION := nlewrap/_cffi.abi3.so
JOBS ?= auto
# These tests need the training libraries. .ci/trainers runs them.
WITHOUT_TRAINERS := $(addprefix --ignore=,$(filter-out %/test_shared.py,$(wildcard tests/integrations/test_*.py)))

.PHONY: build bench test test-long test-portable test-tsan test-aarch64 wheel lint clean

build: $(EXTENSION)

bench: build
	@$(BIN)/nlewrap bench $(ARGS)

test: build
	$(BIN)/python -m pytest --numprocesses=$(JOBS) --maxprocesses=8 --dist=worksteal $(WITHOUT_TRAINERS) -m "not long" $(ARGS)

test-long: build
	$(BIN)/python -m pytest --numprocesses=$(JOBS) --maxprocesses=8 --dist=worksteal $(WITHOUT_TRAINERS) -m long $(ARGS)

PYTEST := $(abspath $(BIN))/python -m pytest
REBUILT := tests/native/rebuilt $(abspath $(BIN))/python

test-portable: $(VENV)/installed
	$(REBUILT) -DNW_PORTABLE $(PYTEST) -m "not slow and not long" $(ARGS) tests/native/test_threads.py \
		tests/engine/test_fast_paths.py tests/engine/test_faults.py tests/game/test_looking.py tests/parity/test_parity_logs.py

# The sanitizer's record of calls can't follow a switch of stacks, so it is off and a report names only the innermost
# line. Its shadow memory needs the addresses that randomisation would give away.
test-tsan: $(VENV)/installed
	$(REBUILT) "-fsanitize=thread --param=tsan-instrument-func-entry-exit=0 -O1 -g" setarch --addr-no-randomize \
		env LD_PRELOAD=$(shell $(CC) -print-file-name=libtsan.so) OPENBLAS_NUM_THREADS=1 \
		$(PYTEST) --capture=sys $(ARGS) tests/native/test_threads.py

# qemu ignores a process's limits on memory, so their tests are left out.
test-aarch64: $(VENV)/installed
	tests/native/emulated $(abspath $(BIN))/python --numprocesses=$(JOBS) --dist=worksteal --timeout=1200 \
		--ignore=tests/integrations --ignore=tests/engine/test_host_limits.py -m "not slow and not long" $(ARGS)

# It is built from the sdist, so nothing of an earlier build gets in. auditwheel refuses one that needs a newer glibc.
wheel:
	$(PYTHON) -m venv build/wheel-tools
	build/wheel-tools/bin/pip install --quiet --disable-pip-version-check auditwheel build patchelf
	rm -rf build/unrepaired dist/nlewrap-*.whl
	build/wheel-tools/bin/python -m build --quiet --outdir build/unrepaired
	PATH="$(CURDIR)/build/wheel-tools/bin:$$PATH" auditwheel repair --plat manylinux_2_28_$$(uname -m) --only-plat \
		--wheel-dir dist build/unrepaired/*.whl

lint: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(shell find native tests -name "*.[ch]")
	$(BIN)/mypy --strict

clean:
	rm -rf $(VENV) build dist *.egg-info $(EXTENSION) nlewrap/_engine

# Set-up prints to stderr, which leaves stdout to the benchmark's JSON. Only the tests that ask for it see the old Gym.
$(VENV)/installed: pyproject.toml
	@echo "Setting up $(VENV), which takes about a minute." >&2
	@$(PYTHON) -m venv $(VENV) >&2
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[test,lint]" >&2
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --upgrade --no-deps --target $(VENV)/old-gym \
		gym==0.23.1 gym_notices >&2
	@touch $@

# The install builds it too. Folders are listed so that removing a file counts as a change.
$(EXTENSION): $(shell find native) setup.py | $(VENV)/installed
	@if [ ! -e $@ ] || [ -n "$$(find $^ -newer $@)" ]; then \
		echo "Compiling the native core." >&2; \
		$(BIN)/python setup.py --quiet build_ext --inplace --force >&2 && touch $@; \
	fi
