# The wrappers' environments: memwarden beside the real libraries, at current versions and at the lowest allowed.
# Included by the root Makefile, before or after tests/vendors/vendors.mk.

LIBRARY_TOOLS := .tools/vendors
LIBRARY_UV := $(LIBRARY_TOOLS)/uv/bin/uv
# The SQLite store's vector index is an extension, which some builds of Python cannot load.
LIBRARY_INSTALL = python=$$(sh tests/vendors/prerequisites.sh sqlite-python $(LIBRARY_TOOLS)) && \
	$(LIBRARY_UV) venv --quiet --clear --no-project --python "$$python" $(@D) && \
	$(LIBRARY_UV) pip install --quiet --python $(@D) \
	--requirements pyproject.toml --extra langgraph --extra mem0 --requirements $< .
LANGGRAPH_SOURCES = $(shell grep -E '^langgraph-checkpoint(-sqlite)?==' tests/library/requirements.txt)

install-vendors: $(foreach name,in-process lowest langgraph-sources,$(LIBRARY_TOOLS)/$(name)/.installed)

$(LIBRARY_TOOLS)/in-process/.installed: tests/library/requirements.txt pyproject.toml | $(LIBRARY_UV)
	$(LIBRARY_INSTALL)
	touch $@

$(LIBRARY_TOOLS)/lowest/.installed: tests/library/requirements-lowest.txt pyproject.toml | $(LIBRARY_UV)
	$(LIBRARY_INSTALL) --resolution lowest-direct
	touch $@

# LangGraph's own store tests come only with its sources.
$(LIBRARY_TOOLS)/langgraph-sources/.installed: tests/library/requirements.txt | $(VENV_READY)
	rm -rf $(@D)
	.venv/bin/pip download --quiet --no-deps --no-binary langgraph-checkpoint,langgraph-checkpoint-sqlite \
		--dest $(@D) $(LANGGRAPH_SOURCES)
	for archive in $(@D)/*.tar.gz; do tar -xzf "$$archive" -C $(@D) || exit; done
	touch $@
