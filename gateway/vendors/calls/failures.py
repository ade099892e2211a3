"""Who hears when one of the gateway's own calls fails. The tasks of a job inherit the listener."""

from collections.abc import Callable
from contextvars import ContextVar

from gateway.rules.verdicts import Refusal
from gateway.vendors.transports.wire import VendorRefused

failure_listener: ContextVar[Callable[[str], None] | None] = ContextVar("failure_listener", default=None)


def report_failure(failure: Refusal | VendorRefused) -> None:
    """The listener gets a sentence, with neither memory text nor a credential in it."""
    if (listener := failure_listener.get()) is None:
        return
    listener(f"The vendor answered {failure.reply.status}." if isinstance(failure, VendorRefused) else str(failure))
