"""The write guard: admit, forward, read back, probe, and commit or compensate."""
