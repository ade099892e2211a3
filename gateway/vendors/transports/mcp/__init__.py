"""The Model Context Protocol as a way to reach a vendor: tool calls in place of HTTP requests."""
