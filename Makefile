PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo quick test lint lock generated

demo: .venv/plain
	containers/with-engine $(BIN)/benchvet demo --out reports/demo

# Metrics, verdicts, readers, seams and the released names: no engine, browser or long simulation.
quick: lint
	$(BIN)/pytest -n 2 --dist loadfile tests/audit/claims tests/audit/metrics \
		tests/harness/config tests/harness/formats tests/harness/checks \
		tests/audits/test_seams.py tests/released/test_interface.py \
		--ignore tests/harness/formats/test_everywhere.py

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
	$(BIN)/python -c 'from audit.report.glossary import *; print(manual_page(), end="")' >docs/glossary.md
	rm -rf reports/demo
	$(MAKE) demo
	cp reports/demo/split-by-window/report.json reports/demo/split-by-window/report.html reports/example
	chromium --headless --no-sandbox --hide-scrollbars --window-size=1100,690 \
		--screenshot=docs/report.png reports/example/report.html

# Needs uv. A lock holds versions and hashes, and no host. The plain one has the same versions, and
# only what benchvet itself needs and what installs it from this folder.
COMPILE := uv pip compile pyproject.toml --universal --python-version 3.11 --generate-hashes \
	--no-header --no-annotate --quiet
lock:
	$(COMPILE) --all-extras --group dev --output-file requirements.lock
	printf 'hatchling\neditables\n' | \
		$(COMPILE) - --constraint requirements.lock --output-file requirements-plain.lock

# Compiling every module takes longer than the rest of the install, and few are ever imported.
INSTALL := $(BIN)/python -m pip install --quiet --no-deps --no-compile

.venv/plain: requirements-plain.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(INSTALL) --require-hashes -r requirements-plain.lock
	$(INSTALL) --no-build-isolation --editable .
	touch $@

.venv/ready: requirements.lock .venv/plain
	$(INSTALL) --require-hashes -r requirements.lock
	touch $@
