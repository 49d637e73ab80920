PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-oldest lint clean

demo: $(VENV)/.installed
	$(BIN)/rosenblatt train examples/wine.csv -o wine.model

test: $(VENV)/.installed-test
	$(BIN)/python -m pytest -q -n auto

# The tests on the lowest version of each dependency that pyproject.toml allows.
test-oldest:
	mkdir -p $(VENV)-oldest
	sed -n 's/.*"\([a-z][a-z-]*\)[][a-z,]*>=\([0-9.]*\)".*/\1==\2/p' pyproject.toml > $(VENV)-oldest/pins.txt
	PIP_CONSTRAINT=$(VENV)-oldest/pins.txt $(MAKE) test VENV=$(VENV)-oldest

lint: $(VENV)/.installed-test $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf $(VENV) $(VENV)-oldest

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
