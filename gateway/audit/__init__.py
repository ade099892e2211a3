"""Decisions, keys, receipts, the ledger, escalations and metrics."""
