.PHONY: bench bench-tools

BENCH ?= cost round-trips memory operation-calls langgraph-calls expiry-calls erasure-calls chroma-calls mem0-calls zep-calls

bench: setup bench-tools install-vendors ## Measure CPU beside other proxies, and calls to vendors; BENCH="size scripts soak" for the long parts
	.venv/bin/python -m bench $(BENCH)

bench-tools: .tools/mitmproxy/bin/mitmdump
	@command -v wrk >/dev/null && { command -v nginx >/dev/null || test -x /usr/sbin/nginx; } || \
		{ echo "The benchmark needs wrk and nginx, for example: apt install wrk nginx-light" >&2; exit 1; }

.tools/mitmproxy/bin/mitmdump: | $(VENV_READY)
	@echo "Installing mitmproxy into .tools/mitmproxy"
	.venv/bin/python -m venv .tools/mitmproxy
	.tools/mitmproxy/bin/pip install --quiet mitmproxy

.PHONY: bench-wrappers
bench-wrappers: setup install-vendors ## Measure the in-process guard beside the bare LangGraph stores and Mem0
	.tools/vendors/in-process/bin/python -m bench.wrappers

.PHONY: bench-scan
bench-scan: setup install-vendors ## Measure the scan of a gigabyte, beside grep and pg_dump
	.tools/vendors/in-process/bin/python -m bench.scan
