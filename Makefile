PYTHON ?= python3
RUN := .venv
DEV := .venv-dev
LOWEST := .venv-lowest
NEWEST := .venv-newest
# The newest for which every dependency has a wheel.
NEWEST_PYTHON := 3.14
PARALLEL := --numprocesses=auto --maxprocesses=4 --dist=worksteal

.PHONY: run test test-http test-slow test-browser test-clients test-install check-deploy
.PHONY: test-lowest test-newest lint format bench lock

run: $(RUN)/.ready  ## Serve on http://127.0.0.1:8080
	$(RUN)/bin/fourfold serve $(ARGS)

test: $(DEV)/.ready  ## The quick tests: the Python API, and a layer through HTTP
	$(DEV)/bin/pytest $(PARALLEL) $(ARGS)

test-http: $(DEV)/.ready  ## The service tests again, through a live server
	$(DEV)/bin/pytest $(PARALLEL) --over-http $(ARGS)

test-slow: $(DEV)/.ready  ## Servers and commands of their own, time-outs and fuzzing
	$(DEV)/bin/pytest -m slow $(ARGS)

# Old versions use what their own dependencies have since deprecated; `make test` still checks ours.
test-lowest: $(LOWEST)/.ready  ## The quick tests on the lowest versions that pyproject.toml allows
	$(LOWEST)/bin/pytest $(PARALLEL) -W ignore::DeprecationWarning $(ARGS)

test-newest: $(DEV)/.ready  ## The quick tests on the newest Python and dependencies; needs micromamba
	rm -rf $(NEWEST)
	micromamba create --quiet --yes --prefix $(abspath $(NEWEST)) -c conda-forge python=$(NEWEST_PYTHON)
	$(DEV)/bin/uv pip install --python $(NEWEST)/bin/python --quiet --editable '.[dev]'
	$(NEWEST)/bin/pytest $(PARALLEL) $(ARGS)

test-browser: $(DEV)/.ready  ## Needs chromium on PATH
	$(DEV)/bin/pytest -m browser

test-clients: $(DEV)/.ready  ## Needs a JDK (17 or later) and curl on PATH; installs KServe's client
	$(DEV)/bin/pytest -m clients

test-install: $(DEV)/.ready  ## Installs from a wheel and from git, outside the checkout
	$(DEV)/bin/pytest -m install

check-deploy: $(DEV)/.ready  ## The image, the chart and the Spark job; needs root on Debian 12
	PYTHON=$(PYTHON) tests/deploy/install-tools.sh
	$(DEV)/bin/pytest -m deploy $(ARGS)

lint: $(DEV)/.ready
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports --no-logo

format: $(DEV)/.ready  ## Also writes docs/options.md
	$(DEV)/bin/ruff format .
	$(DEV)/bin/ruff check --fix .
	$(DEV)/bin/python -m tests.options_page

bench: $(DEV)/.peers  ## ARGS picks benchmarks by name
	$(DEV)/bin/python -m tests.benchmarks $(ARGS)

# These stay out of the lock file, since ppi-python would hold NumPy back for everyone.
$(DEV)/.peers: $(DEV)/.ready
	$(DEV)/bin/pip install --quiet judgy==0.1.0 mapie==1.6.0 ppi-python==0.2.3
	touch $@

# One file pins everything. Used as constraints, it installs only what a target asks for.
lock: $(DEV)/.ready  ## ARGS=--upgrade moves every pin
	$(DEV)/bin/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock $(ARGS)

$(RUN)/.ready: PACKAGE := .
$(DEV)/.ready: PACKAGE := .[dev]
$(RUN)/.ready $(DEV)/.ready: pyproject.toml requirements.lock
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --constraint requirements.lock --editable '$(PACKAGE)'
	touch $@

# Other packages keep their locked versions where they can, so a new release cannot fail the run.
$(LOWEST)/.ready: $(DEV)/.ready
	$(DEV)/bin/uv venv --quiet --clear --python $(DEV) $(@D)
	$(DEV)/bin/uv pip compile pyproject.toml --python $(@D) --resolution lowest-direct --no-deps \
		--quiet --output-file $(@D)/direct.txt
	cp requirements.lock $(@D)/all.txt
	$(DEV)/bin/uv pip compile pyproject.toml --python $(@D) --extra dev --constraint $(@D)/direct.txt \
		--quiet --output-file $(@D)/all.txt
	$(DEV)/bin/uv pip install --python $(@D) --quiet --requirement $(@D)/all.txt --editable .
	touch $@
