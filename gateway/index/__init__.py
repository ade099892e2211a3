"""Every Redis key and script, and the embedded server."""
