# Every target does its own set-up. PYTHON=... picks the interpreter; PYTEST_ARGS=... goes to pytest.

VENV_READY := .venv/.installed
DEMO_READY := .venv/.installed-for-demo
# Most tests wait more than they compute, so there are more workers than cores.
TEST_WORKERS ?= 4
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/bin:$(PATH)

.DEFAULT_GOAL := help
.PHONY: help setup redis demo reference lint test test-slow clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

setup: $(VENV_READY) redis ## Make .venv, and install a Redis if there is none

demo: $(DEMO_READY) ## Show each failure without the gateway, then with it
	@sh scripts/ensure-redis.sh || echo "The demo goes on with an in-memory imitation of Redis." >&2
	@.venv/bin/memwarden demo

reference: $(VENV_READY) ## Bring the generated parts of the manual, and the JSON Schemas, up to date
	.venv/bin/python -m scripts.reference

lint: $(VENV_READY) ## Check style, types and the import rules
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

test: setup ## Run the quick tests
	.venv/bin/pytest -n $(TEST_WORKERS) --dist loadfile $(PYTEST_ARGS)

test-slow: setup ## Run the tests that start many processes, install packages or drive a browser
	.venv/bin/pytest -n $(TEST_WORKERS) --dist loadfile -m slow $(PYTEST_ARGS)

test-vendors: setup ## Run the tests against real vendors' servers and SDKs

clean: ## Remove .venv, .tools and caches; a gateway's data directory stays
	rm -rf .venv .tools dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache
	find . -name __pycache__ -type d -prune -exec rm -rf {} +

redis:
	@sh scripts/ensure-redis.sh

$(VENV_READY): pyproject.toml
	@sh scripts/ensure-venv.sh dev
	@touch $@ $(DEMO_READY)

$(DEMO_READY): pyproject.toml
	@sh scripts/ensure-venv.sh
	@touch $@

# Sorting drops the duplicate.
-include $(sort tests/vendors/vendors.mk $(wildcard tests/*/*.mk))
-include $(wildcard bench/*.mk)
