PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install
PYTEST := $(BIN)/pytest --numprocesses=logical --maxprocesses=4 --dist=loadgroup

# Many tests start a new Python, which would otherwise compile its imports every time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all lint kafka

demo: .venv/.installed
	$(BIN)/memreel demo

test: .venv/.installed-test
	$(PYTEST) -m 'not torch and not slow'

# Unlike -m, -k also takes the tests named for importing no torch, which mean most once it is there.
test-all: test .venv/.installed-dev
	$(PYTEST) -k 'torch or slow'

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kafka:
	$(PYTHON) scripts/broker.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[server]'
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	touch $@ .venv/.installed
