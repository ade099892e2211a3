"""A first draft of a profile, from a vendor's OpenAPI file."""
