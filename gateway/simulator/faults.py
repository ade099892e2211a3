"""The catalogue of faults, and the reading of `name` or `name=value`."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

Faults = dict[str, float]
"""The faults that are on, each with its value (0 where it takes none)."""

LARGEST_VALUE = 1_000_000_000


class FaultError(ValueError):
    """A fault that does not exist, or a value that it cannot take."""


class Fault(NamedTuple):
    effect: str
    unit: str | None = None
    default: float = 0
    least: float = 0


FAULTS = {
    "widening": Fault("Every write and update is stored tenant-wide."),
    "narrowing": Fault("A scope is stored one level narrower than asked."),
    "strict": Fault("Unknown fields and scopes are refused with 400."),
    "dropped-ttl": Fault("A TTL is echoed and not stored."),
    "lengthened-ttl": Fault("A TTL is multiplied.", "factor", 10, least=1),
    "unenforced-ttl": Fault("The reported expiry is right, but nothing expires."),
    "lying-metadata": Fault("/meta reports the scope and expiry that were asked for, whatever was stored."),
    "replica-lag": Fault("Reads come from a replica that applies the log late. X-Seq is honest.", "seconds", 0.5),
    "empty-miss": Fault("A miss reads as 200 {}."),
    "router-404": Fault("A miss reads as a router's plain-text 404."),
    "ignored-delete": Fault("A forget is acknowledged and changes nothing."),
    "case-variant": Fault("A forget under another spelling than the written one removes only that spelling."),
    "alias-left": Fault("Each alias keeps answering with the text until it is forgotten itself."),
    "stale-search": Fault("Search keeps returning forgotten text. X-Seq does not show it."),
    "resurrection": Fault("A forgotten record comes back, once.", "seconds", 2),
    "deduplication": Fault("A user's repeated text is merged into the older record."),
    "skewed-clock": Fault("Every reported time is shifted.", "seconds", 3600, least=-LARGEST_VALUE),
    "one-page-delete": Fault("A bulk delete removes only the first 100 records."),
    "slow": Fault("Each reply is held back, after the request has taken effect.", "seconds", 1),
    "no-seq": Fault("Replies have no X-Seq header."),
}


def parse_faults(specs: Iterable[str]) -> Faults:
    # A lone string is iterable too, and would be read letter by letter.
    return dict(_parse(spec) for spec in ([specs] if isinstance(specs, str) else specs))


def _parse(spec: str) -> tuple[str, float]:
    name, has_value, text = spec.partition("=")
    fault = FAULTS.get(name)
    if fault is None:
        close = get_close_matches(name.lower(), FAULTS, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(FAULTS)}"
        raise FaultError(f"unknown fault {name!r}; {hint}")
    if not has_value:
        return name, fault.default
    if fault.unit is None:
        raise FaultError(f"fault {name!r} takes no value")
    try:
        if fault.least <= (value := float(text)) <= LARGEST_VALUE:
            return name, value
    except ValueError:
        pass
    raise FaultError(f"{name}={fault.unit} needs a number from {fault.least} to {LARGEST_VALUE}, not {text!r}")
