"""What the gateway's own calls are for. The tasks of a request or a job inherit it."""

from contextvars import ContextVar
from enum import StrEnum


class Purpose(StrEnum):
    WRITE = "write"
    FORGET = "forget"
    READ = "read"
    EXPIRY = "expiry"
    RECHECK = "recheck"
    OPERATOR = "operator"


LATE = (Purpose.EXPIRY, Purpose.RECHECK)
"""Nobody waits for these, and their records are hidden already."""
purpose = ContextVar("purpose", default=Purpose.OPERATOR)
