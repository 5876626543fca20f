PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: test demo lint generate bench

test: $(READY)
	$(BIN)/python -m pytest -n auto --dist worksteal $(ARGS)

demo: $(READY)
	@set -e; graft() { $(BIN)/graft "$$@"; }; \
	GRAFT_CACHE_DIR=$$(mktemp -d); export GRAFT_CACHE_DIR; \
	trap 'rm -rf "$$GRAFT_CACHE_DIR"' EXIT; \
	show() { printf '\n# %s\n' "$$1"; shift; echo "$$ $$*"; "$$@"; }; \
	show 'The queries in graft.yaml' graft state list; \
	show 'A miss: the command runs' graft state query dependencies -v; \
	show 'A hit: nothing runs' graft state query dependencies -v --raw; \
	show 'A per-file query, by directory' graft state query lines --by directory --raw; \
	show 'The last five commits, as far as this clone reaches' graft state history lines -n 5; \
	show 'The checks, against the last commit' graft state check --base HEAD || [ $$? = 3 ]; \
	mkdir -p build; \
	show 'A dashboard of the whole history' \
		graft state report --all --base HEAD -o build/report.html; \
	printf '\nOpen %s in a browser.\n' "$$PWD/build/report.html"

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict graft

generate: $(READY)
	$(BIN)/python man/generate.py
	$(BIN)/python man/generate_keys.py
	$(BIN)/python man/generate_text.py
	$(BIN)/python completions/generate.py

bench: $(READY)
	$(BIN)/python -m tests.benchmarks $(ARGS)

# pip goes first: an old one has no --group, and its launcher imports `re`, which slows every hit.
$(READY): pyproject.toml
	@test -x $(BIN)/pip || $(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("graft needs Python 3.11 or later: try make PYTHON=python3.13")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet --editable . --group dev
	touch $@
