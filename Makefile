PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# With more threads each, the processes would only fight for the cores. Without compiled
# files, each of the hundreds of processes that tests start would compile Harken anew.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --quiet

.PHONY: demo test test-embedded test-production lint bench faults

demo: .venv/installed
	@exec $(BIN)/harken demo --port $(PORT) $(if $(DATA),--data "$(DATA)")

# Side by side, since the live tests spend much of their time waiting.
test: .venv/installed-test
	@$(MAKE) --no-print-directory --jobs 2 test-embedded test-production

test-embedded: .venv/installed-test
	$(PYTEST) -n 2 --dist loadfile --no-loadscope-reorder

test-production: .venv/installed-test
	HARKEN_TEST_MODE=production $(PYTEST)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks "$(or $(DATA),$(error Say where the data is: make bench DATA=FOLDER))" $(STUDY)

faults: .venv/installed-test
	$(BIN)/python -m benchmarks.drills --mode embedded
	$(BIN)/python -m benchmarks.drills --mode production

.venv/installed: pyproject.toml constraints.txt
	@echo "Installing Harken into .venv. The first time, this takes a few minutes."
	@$(PYTHON) -m venv .venv
	@$(INSTALL) -e .
	@touch $@

.venv/installed-%: .venv/installed
	@$(INSTALL) -e ".[$*]"
	@touch $@
