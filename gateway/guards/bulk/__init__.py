"""Forgets of many records: a bulk request, an erasure, or a record with all that derives from it."""
