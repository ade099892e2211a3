# Real servers and official SDKs, each in an environment of its own, since their pins conflict.
# Included by the root Makefile, which provides .venv.

VENDOR_TOOLS := .tools/vendors
VENDOR_UV := $(VENDOR_TOOLS)/uv/bin/uv
VENDOR_ENVS := $(basename $(notdir $(wildcard tests/vendors/requirements/*.txt)))
VENDOR_FIND := sh tests/vendors/prerequisites.sh
VENDOR_PYTHON = .venv/bin/python
# More than there are cores, since these tests mostly wait for deadlines and for the vendors' background work.
VENDOR_WORKERS ?= 4

.PHONY: test-vendors test-hindsight install-vendors

# In the order of collection, which starts the wrappers' long tests early.
test-vendors: install-vendors
	.venv/bin/pytest -m 'vendor and not heavy' -n $(VENDOR_WORKERS) --dist loadgroup --no-loadscope-reorder $(PYTEST_ARGS)

test-hindsight: setup install-vendors ## Run every test against the real Hindsight server; test-vendors has a few
	.venv/bin/pytest -m vendor -k hindsight $(PYTEST_ARGS)

install-vendors: $(VENDOR_ENVS:%=$(VENDOR_TOOLS)/%/.installed) $(VENDOR_TOOLS)/model/.installed $(VENDOR_TOOLS)/mem0-npm/.installed ## Install those servers and SDKs
	bin=$$($(VENDOR_FIND) postgres $(VENDOR_TOOLS)) && ln -sfn "$$bin" $(VENDOR_TOOLS)/postgres
	bin=$$($(VENDOR_FIND) postgres-with-vectors $(VENDOR_TOOLS)) && ln -sfn "$$bin" $(VENDOR_TOOLS)/postgres-with-vectors

$(VENDOR_UV): | $(VENV_READY)
	.venv/bin/python -m venv $(VENDOR_TOOLS)/uv
	$(VENDOR_TOOLS)/uv/bin/pip install --quiet uv

$(VENDOR_TOOLS)/mcp-memory-service/.installed: VENDOR_PYTHON = $$($(VENDOR_FIND) sqlite-python $(VENDOR_TOOLS))

$(VENDOR_TOOLS)/%/.installed: tests/vendors/requirements/%.txt | $(VENDOR_UV)
	python=$(VENDOR_PYTHON) && $(VENDOR_UV) venv --quiet --clear --no-project --python "$$python" $(@D)
	$(VENDOR_UV) pip install --quiet --python $(@D) --requirements $<
	touch $@

$(VENDOR_TOOLS)/model/.installed: | $(VENDOR_TOOLS)/mcp-memory-service/.installed
	HF_HUB_DISABLE_TELEMETRY=1 $(VENDOR_TOOLS)/mcp-memory-service/bin/hf download --quiet \
		Xenova/all-MiniLM-L6-v2 onnx/model.onnx tokenizer.json --local-dir $(@D)
	touch $@

# Its peers are the stores and models of the self-hosted library, which the client does not load.
$(VENDOR_TOOLS)/mem0-npm/.installed:
	npm install --prefix $(@D) --silent --no-audit --no-fund --ignore-scripts --legacy-peer-deps mem0ai@2.1.38
	touch $@
