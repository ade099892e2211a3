"""Start-up, the listeners, and the tenants with their reload."""
