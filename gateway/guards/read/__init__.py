"""The read guard: take out of a reply what must not be seen."""
