PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install

.PHONY: demo test lint kafka

demo: .venv/.installed
	$(BIN)/memreel demo

test: .venv/.installed-dev
	$(BIN)/pytest

lint: .venv/.installed-dev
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

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.installed
