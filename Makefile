PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lock

demo: .venv/ready
	containers/with-engine sh -c '[ "$$BENCHVET_ENGINE" = none ] && runner=local || runner=docker; \
		exec $(BIN)/benchvet demo --config benchmarks.yaml --out reports/demo --runner $$runner'

test: lint
	containers/with-engine $(BIN)/pytest -n 2 --dist loadfile

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. The lock holds versions and hashes, and no host.
lock:
	uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--generate-hashes --no-header --no-annotate --quiet --output-file requirements.lock

.venv/ready: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --require-hashes --no-deps -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
