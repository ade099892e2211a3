# The real @modelcontextprotocol/server-memory. Included by the root Makefile.

SERVER_MEMORY := .tools/vendors/server-memory

install-vendors: $(SERVER_MEMORY)/.installed

$(SERVER_MEMORY)/.installed: tests/mcp/mcp.mk
	@command -v npm >/dev/null || { echo "The vendor tests need Node.js and npm. Install them and try again." >&2; exit 1; }
	npm install --prefix $(@D) --silent --no-audit --no-fund --ignore-scripts @modelcontextprotocol/server-memory@2026.8.31
	touch $@
