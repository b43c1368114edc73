PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo install test test-slow test-all lint bench bench-founding lock clean

demo: install
	$(BIN)/stillopen demo $(ARGS)

install: .venv/run.installed

# Some tests wait on real clocks, so more workers than cores still helps.
# Many images forbid writing bytecode, and then every process would compile the sources again.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q --dist worksteal

test: .venv/dev.installed
	$(PYTEST) -n 3 -m 'not slow' $(ARGS)

# The tests that `make test` leaves out. tests/conftest.py says which they are.
test-slow: .venv/dev.installed
	$(PYTEST) -n 4 -m slow $(ARGS)

test-all: .venv/dev.installed
	$(PYTEST) -n 4 $(ARGS)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev.installed .venv/bench.installed
	$(BIN)/python -m benchmarks.beside_scrapy $(ARGS)
	$(BIN)/python -m benchmarks.beside_lychee
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.new_jobs

bench-founding: .venv/dev.installed .venv/bench.installed
	$(BIN)/python -m benchmarks.founding $(ARGS)

# Needs uv. Run it after changing the dependencies in pyproject.toml.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(LOCK) pyproject.toml requirements/build.in --all-extras -o requirements/dev.txt
	$(LOCK) pyproject.toml requirements/build.in -c requirements/dev.txt -o requirements/run.txt
	$(LOCK) requirements/bench.in -c requirements/dev.txt -o requirements/bench.txt

clean:
	rm -rf .venv

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("stillopen needs Python 3.11 or later; name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.PRECIOUS: .venv/%.installed
.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/pip
	$(PIP) -r $<
	$(PIP) --no-deps --no-build-isolation -e .
	@touch $@
