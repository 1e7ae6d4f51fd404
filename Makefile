# Each target sets up what it needs; Python 3.11 or newer is all that must be there.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 \
	@google/gemini-cli@0.72.0 opencode-ai@1.19.5

.PHONY: run demo test test-agents lint format docs screenshots clean

run: $(VENV)/.installed
	$(BIN)/recall $(ARGS)

demo: $(VENV)/.installed
	$(BIN)/recall demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto $(ARGS)

# The real agents against a mock model. Needs Linux, npm and over a gigabyte of room.
test-agents: $(VENV)/.installed-dev
	@$(BIN)/python -m tests.real_agents.enclosure
	@$(MAKE) --no-print-directory .real-agents/.installed
	$(BIN)/pytest -q -o 'python_files=real_*.py' tests/real_agents $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

docs: $(VENV)/.installed-dev
	$(BIN)/python -m scripts.command_reference
	$(BIN)/python -m tests.ui.test_keymap

screenshots: $(VENV)/.installed-dev
	$(BIN)/python -m scripts.screenshots

clean:
	rm -rf $(VENV) .real-agents build dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

.real-agents/.installed: Makefile
	npm install --prefix .real-agents --ignore-scripts --no-save --no-package-lock --no-audit \
		--no-fund $(AGENTS)
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "recall needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev,semantic]'
	@touch $@ $(VENV)/.installed
