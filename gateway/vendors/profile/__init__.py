"""The model of a profile, and the generic parts that it is built from."""
