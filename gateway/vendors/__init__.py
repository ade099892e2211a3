"""Profiles: how to read a vendor's requests and replies, and how to make the gateway's own calls."""
