"""MCP in and out: Streamable HTTP and stdio in front of the same guards."""
