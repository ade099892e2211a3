"""Turns the scope and TTL that were asked for into the ones that are stored."""

from gateway.simulator.faults import Faults
from gateway.simulator.records import SCOPES


def asked_scope(scope: str, *, promote: bool = False) -> str:
    """An unknown scope is taken as the narrowest, which exposes nothing."""
    return _shift(scope if scope in SCOPES else SCOPES[0], 1 if promote else 0)


def stored_scope(asked: str, faults: Faults) -> str:
    return widened(_shift(asked, -1 if "narrowing" in faults else 0), faults)


def widened(scope: str, faults: Faults) -> str:
    return max(scope, "tenant", key=SCOPES.index) if "widening" in faults else scope


def asked_expiry(ttl: float | None, now: float) -> float | None:
    return None if ttl is None else now + ttl


def stored_expiry(ttl: float | None, now: float, faults: Faults) -> float | None:
    if ttl is None or "dropped-ttl" in faults:
        return None
    return now + ttl * faults.get("lengthened-ttl", 1)


def _shift(scope: str, levels: int) -> str:
    return SCOPES[max(0, min(SCOPES.index(scope) + levels, len(SCOPES) - 1))]
