"""The listener that clients talk to."""
