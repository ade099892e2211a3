"""Lengths of time, as people write them."""

import re
from decimal import Decimal

_DAY = 86400
LONGEST = 100 * 365 * _DAY
_HINT = "write seconds (300) or units (250ms, 5m, 1h30m, 7d)"

_UNITS = {
    name: Decimal(seconds)
    for seconds, names in {
        "0.001": "ms msec msecs millisecond milliseconds",
        "1": "s sec secs second seconds",
        "60": "m min mins minute minutes",
        "3600": "h hr hrs hour hours",
        str(_DAY): "d day days",
        str(7 * _DAY): "w wk wks week weeks",
        str(365 * _DAY): "y yr yrs year years",
    }.items()
    for name in names.split()
}
_NUMBER = r"(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?|\.[0-9]+)"
_SECONDS = re.compile(rf"\+?{_NUMBER}(?:[eE][+-]?[0-9]{{1,3}})?")
_PART = re.compile(rf"({_NUMBER})\s*([A-Za-z]+)")
_PARTS = re.compile(rf"{_PART.pattern}(?:,?\s*(?:(?<=\s)and\s+)?{_PART.pattern})*")
# ISO 8601 without years and months, whose lengths depend on the date.
_ISO = re.compile(rf"P(?:{_NUMBER}W)?(?:{_NUMBER}D)?(?:T(?=.)(?:{_NUMBER}H)?(?:{_NUMBER}M)?(?:{_NUMBER}S)?)?", re.I)


def parse_duration(value: object) -> float:
    """Seconds from `300`, `5m`, `1h30m`, `5 minutes` or `PT5M`. The ValueError never repeats the value."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError(f"not a duration; {_HINT}")
    seconds = _from_text(value.strip()) if isinstance(value, str) else Decimal(value)
    if not seconds.is_finite():
        raise ValueError(f"a duration must be a finite number; {_HINT}")
    if seconds < 0:
        raise ValueError("a duration cannot be negative; use zero or more")
    if seconds > LONGEST:
        raise ValueError("a duration cannot exceed 100 years; a bare number counts seconds")
    return abs(float(seconds))


def _from_text(text: str) -> Decimal:
    if len(text) > 80:
        raise ValueError(f"too long for a duration; {_HINT}")
    if _SECONDS.fullmatch(text):
        return Decimal(text)
    if text.startswith("-"):
        raise ValueError("a duration cannot be negative; use zero or more")
    if _PARTS.fullmatch(text):
        return _total(_PART.findall(text))
    if len(text) > 1 and _ISO.fullmatch(text):
        return _total(_PART.findall(text.lower().replace("t", " ")))
    raise ValueError(f"not a duration; {_HINT}")


def _total(parts: list[tuple[str, str]]) -> Decimal:
    if any(unit == "M" for _, unit in parts):
        raise ValueError("a capital M could mean minutes or months; write 5m for minutes, or 150d for months")
    if any(unit.lower() not in _UNITS for _, unit in parts):
        raise ValueError("unknown unit of time; use ms, s, m, h, d, w or y")
    sizes = [_UNITS[unit.lower()] for _, unit in parts]
    if sizes != sorted(set(sizes), reverse=True):
        raise ValueError("a duration gives each unit once, largest first; write it like 1h30m")
    return sum((Decimal(number) * size for (number, _), size in zip(parts, sizes, strict=True)), Decimal(0))
