PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/runnable
	$(BIN)/benchbot demo

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The demo does not wait for the tools that only tests and lint need.
.venv/installed: EXTRAS := [dev]
.venv/runnable .venv/installed: pyproject.toml requirements.lock
	@echo "Installing benchbot into .venv. The first time takes a minute or two."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.$(EXTRAS)'
	touch $(sort .venv/runnable $@)
