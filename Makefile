PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo install test test-slow lint bench

demo: $(INSTALLED)
	$(BIN)/zoo fit encoder=motionagformer_s head=linear_focal

install: $(INSTALLED)

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile

test-slow: $(INSTALLED)
	$(BIN)/pytest -q -m slow

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.features
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.scale

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy zoo encoders heads datamodules benchmarks
	$(BIN)/lint-imports --no-logo --no-cache

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
