# Each target does its own set-up, in .venv. It needs Python 3.10 to 3.13 and a C compiler.
#
#   make bench ARGS="--json"     measures the speed, beside NLE's
#   make test ARGS="-k seeds"    runs the tests, on up to 8 cores; JOBS=0 runs them in one process
#   make lint                    checks style and types

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTENSION := nlewrap/_cffi.abi3.so
JOBS ?= auto
# These tests need the training libraries. .ci/trainers runs them.
WITHOUT_TRAINERS := $(addprefix --ignore=,$(filter-out %/test_shared.py,$(wildcard tests/integrations/test_*.py)))

.PHONY: build bench test lint clean

build: $(EXTENSION)

bench: build
	@$(BIN)/nlewrap bench $(ARGS)

test: build
	$(BIN)/python -m pytest --numprocesses=$(JOBS) --maxprocesses=8 --dist=worksteal $(WITHOUT_TRAINERS) $(ARGS)

lint: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(shell find native tests -name "*.[ch]")
	$(BIN)/mypy --strict

clean:
	rm -rf $(VENV) build dist *.egg-info $(EXTENSION) nlewrap/_engine

# Set-up prints to stderr, which leaves stdout to the benchmark's JSON.
$(VENV)/installed: pyproject.toml
	@echo "Setting up $(VENV), which takes about a minute." >&2
	@$(PYTHON) -m venv $(VENV) >&2
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[test,lint]" "setuptools>=77" >&2
	@touch $@

# The install builds it too. Folders are listed so that removing a file counts as a change.
$(EXTENSION): $(shell find native) setup.py setup_native.py | $(VENV)/installed
	@if [ ! -e $@ ] || [ -n "$$(find $^ -newer $@)" ]; then \
		echo "Compiling the native core." >&2; \
		$(BIN)/python setup.py --quiet build_ext --inplace --force >&2 && touch $@; \
	fi
