"""The gateway's own calls to a vendor."""
