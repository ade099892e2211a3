"""What carries a call to a vendor: HTTP, MCP, or a library in this process."""
