"""While a vendor is down, the calls that it has failed take turns to try again, however many jobs make them."""

from gateway import ambient
from gateway.rules.costs import outage_gap
from gateway.rules.verdicts import Reason
from gateway.vendors.transports.wire import Request, VendorError

_FEW = 8
"""So many calls can fail for reasons of their own, and are left to their jobs' own pauses."""


def _name(request: Request) -> int:
    return hash((request.method, request.target, request.body))


class Outage:
    """Any answer ends it. A call that has not failed yet always goes, so records that always fail hold up no others."""

    def __init__(self) -> None:
        self._failed: set[int] = set()
        self._began = self._next_try = 0.0

    def note_failure(self, request: Request) -> None:
        if not self._failed:
            self._began = self._next_try = ambient.monotonic()
        self._failed.add(_name(request))

    def note_answer(self) -> None:
        self._failed.clear()

    def require_a_turn(self, request: Request) -> None:
        """It fails and does not wait, since a delete must not go out long after the read that allowed it."""
        if len(self._failed) <= _FEW or _name(request) not in self._failed:
            return
        if (now := ambient.monotonic()) < self._next_try:
            raise VendorError(Reason.VENDOR_UNREACHABLE, "It is failing, and is not asked again yet.", sent=False)
        self._next_try = now + outage_gap(now - self._began)
