# The console's tests need Chromium, and the alert rules' need promtool.

.PHONY: operations-tools

test-slow install-vendors: operations-tools

operations-tools:
	@sh tests/operations/ensure-tools.sh
