"""Every decision of a forget. Start with `steps`, which has the transitions; the other modules serve it."""
