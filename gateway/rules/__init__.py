"""What is allowed, proved and visible. Pure: no I/O, and time is an argument."""
