PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lock generated

demo: .venv/ready
	containers/with-engine $(BIN)/benchvet demo --out reports/demo

test: lint
	containers/with-engine $(BIN)/pytest -n 2 --dist loadfile

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Chromium. The demo starts afresh, so that its ledger holds one look for each submission.
generated: .venv/ready
	mkdir -p docs/schemas reports/example
	for name in benchmarks submission report; do \
		$(BIN)/benchvet schema $$name >docs/schemas/$$name.json || exit; done
	rm -rf reports/demo
	$(MAKE) demo
	cp reports/demo/best-of-many/report.json reports/demo/best-of-many/report.html reports/example
	chromium --headless --no-sandbox --hide-scrollbars --window-size=1100,900 \
		--screenshot=docs/report.png reports/example/report.html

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
