PYTHON ?= python3
BIN := .venv/bin
ENV := .venv/.installed
BENCHMARKS ?= replay recall judge model_cost safety simulation speed site_memory console interfaces executor recording faults fuzz miniwob upgrades

# Programs that `make tools` could not get from the system's packages.
export PATH := $(CURDIR)/.cache/tools/bin:$(PATH)

.PHONY: demo run test lint bench generate tools java browser pins

demo: $(ENV) java browser  ## Agents learn a small site in Chromium, and recover from its redesign
	$(BIN)/python -m examples.demo

run: $(ENV) java  ## Every role, with its own Kafka. Pass flags as ARGS="--port 9000"
	$(BIN)/awmd up $(ARGS)

test: $(ENV) tools
	$(BIN)/python -m compileall -q daemon client
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(ENV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(ENV) tools  ## Long. For some of them, pass BENCHMARKS="speed faults"
	$(if $(filter replay,$(BENCHMARKS)),.ci/install-tools applications)
	for name in $(BENCHMARKS); do $(BIN)/python -m bench.$$name || exit 1; done

generate: $(ENV)  ## The reference pages and the dashboards
	$(BIN)/python -m docs.generate
	$(BIN)/python -m deploy.dashboards

tools: java
	.ci/install-tools chromium postgresql prometheus kubernetes node

java:  # Where the system's packages have none, `awmd up` fetches one itself.
	-.ci/install-tools java

browser:
	.ci/install-tools chromium

pins: $(ENV)  ## Move constraints.txt to the newest versions that pyproject.toml allows
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.11 --extra dev \
		--no-header --no-annotate --output-file constraints.txt pyproject.toml

$(ENV): pyproject.toml client/pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "awmd needs Python 3.11 or later: set PYTHON")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt \
		--editable '.[dev]' --editable client
	touch $@
