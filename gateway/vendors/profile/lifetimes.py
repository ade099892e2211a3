"""TTL codecs: the ways that vendors write a lifetime or a moment."""

import math
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal

from gateway.policy.values import Model
from gateway.vendors.profile.selectors import Selector

_UNITS = {"seconds": 1, "minutes": 60, "days": 86400}
_LONGEST = 1000 * 365 * 86400


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e15 or math.isnan(value):
        raise ValueError("a number")
    return float(value)


def moment(value: Any) -> float:
    """Unix seconds from RFC 3339 or from a number. Raises ValueError."""
    if not isinstance(value, str):
        return _number(value)
    try:
        parsed = datetime.fromisoformat(value.upper())
    except ValueError:
        raise ValueError("an RFC 3339 time") from None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()


def _end_of_day(value: Any) -> float:
    try:
        return datetime.combine(date.fromisoformat(value), time(), UTC).timestamp() + timedelta(days=1).total_seconds()
    except (TypeError, ValueError):
        raise ValueError("a date, as YYYY-MM-DD") from None


class Lifetime(Model):
    """A TTL or an expiry, as the vendor writes it."""

    at: Selector
    """Where it is."""
    codec: Literal["seconds", "minutes", "days", "moment", "last_day"] = "seconds"
    """`moment` is RFC 3339 or Unix seconds; `last_day` is a UTC date, inclusive."""

    def seconds_left(self, value: Any, now: float) -> float:
        """Raises a ValueError that says what was expected."""
        if self.codec == "moment":
            return moment(value) - now
        if self.codec == "last_day":
            return _end_of_day(value) - now
        return _number(value) * _UNITS[self.codec]

    def written(self, seconds: float) -> float | None:
        """For a request. None if the vendor takes a moment, and not a length of time."""
        return seconds / _UNITS[self.codec] if self.codec in _UNITS else None

    def requested(self, value: Any, now: float) -> float:
        seconds = self.seconds_left(value, now)
        if self.codec in _UNITS and not 0 < seconds <= _LONGEST:
            raise ValueError("a number above zero, and under a thousand years")
        return max(seconds, 0.0)
