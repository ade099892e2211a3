"""What a request may ask for, before the vendor hears of it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gateway.rules.items import Update
from gateway.rules.records import Version
from gateway.rules.scope import Placement
from gateway.rules.verdicts import Reason, Refusal
from gateway.rules.writes import Asked

# Callers use these words for a scope or a lifetime, whatever their vendor calls it.
_SCOPE_OR_TTL = re.compile(
    r"(user|agent|session|run|thread|tenant|app|org|project|group|owner)(id|uuid)?s?"
    r"|scopes?|namespaces?|visibility|containertags?"
    r"|ttl(s|secs?|seconds|ms|mins?|minutes|hours|days)?|timetolive|maxage|forgetafter"
    r"|expir(e|es|y|ation)(at|in|on|after|date|time)?"
)


class ScopeLimits(NamedTuple):
    name: str
    allowed: bool = True
    ephemeral: bool = False
    default_ttl: float | None = None
    max_ttl: float | None = None

    @property
    def has_every_record_expire(self) -> bool:
        return self.ephemeral or self.default_ttl is not None or self.max_ttl is not None


def strictest(name: str, rules: Sequence[ScopeLimits]) -> ScopeLimits:
    """Where several of the policy's rules name a scope, the strictest of each field holds."""
    max_ttl = min((rule.max_ttl for rule in rules if rule.max_ttl is not None), default=None)
    default_ttl = min((rule.default_ttl for rule in rules if rule.default_ttl is not None), default=None)
    allowed, ephemeral = all(rule.allowed for rule in rules), any(rule.ephemeral for rule in rules)
    return ScopeLimits(name, allowed, ephemeral, default_ttl and min(default_ttl, max_ttl or default_ttl), max_ttl)


def admit_lifetime(limits: ScopeLimits, asked: Iterable[float | None]) -> float | None:
    """The TTL that the gateway will hold: the shortest that was asked, else the policy's default."""
    if not limits.allowed:
        raise Refusal(Reason.SCOPE_FORBIDDEN, f"The scope is {limits.name!r}.")
    ttl = min((seconds for seconds in asked if seconds is not None), default=limits.default_ttl)
    if ttl is None and (limits.ephemeral or limits.max_ttl is not None):
        raise Refusal(
            Reason.TTL_REQUIRED, f"Give one for {limits.name!r} in the request, or in a Memwarden-TTL header."
        )
    if ttl is not None and limits.max_ttl is not None and ttl > limits.max_ttl:
        raise Refusal(Reason.TTL_TOO_LONG, f"{limits.name!r} allows at most {limits.max_ttl:g} seconds.")
    return ttl


def shortest(*ttls: float | None) -> float | None:
    return min((seconds for seconds in ttls if seconds is not None), default=None)


def update_in_force(update: Update, before: Version, limits: ScopeLimits) -> Update:
    """A date that only hides is a TTL where policy wants one. Elsewhere it lifts a deadline that such a date gave."""
    if not (update.states_ttl and update.ttl_only_hides):
        return update
    if limits.has_every_record_expire:
        return replace(update, ttl_only_hides=False)
    return update if before.vendor_deadline is None else replace(update, ttl_only_hides=False, ttl=None)


def as_edit_of_a_part(update: Update, before: Version, now: float, skew: float) -> Update:
    """A part cannot expire alone, and its TTL must not end what the record had. So the record must end in time."""
    if update.header_ttl is None:
        return update
    if before.deadline is None or before.deadline > now + update.header_ttl + skew:
        detail = "It was not sent. Only a whole record can expire, so store this as a record of its own."
        raise Refusal(Reason.MERGED_INTO_WIDER_RECORD, detail)
    return replace(update, header_ttl=None)


def ask_of_update(update: Update, before: Version, placement: Placement, limits: ScopeLimits, now: float) -> Asked:
    """A partial update asks for what it states, and for the rest to stay as it is."""
    kept, kept_by_vendor = (None if at is None else at - now for at in (before.deadline, before.vendor_deadline))
    ttl, vendor_ttl = (update.ttl, update.ttl) if update.sets_ttl else (kept, kept_by_vendor)
    if update.header_ttl is not None:
        # It takes the place of the gateway's earlier deadline, and cannot outlast the vendor's own.
        ttl = shortest(vendor_ttl, update.header_ttl)
    if update.changes_terms:
        ttl = admit_lifetime(limits, [vendor_ttl if ttl is None else ttl])
    return Asked(placement=placement, ttl=ttl, vendor_ttl=vendor_ttl)


def _squash(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _is_misspelling(given: str, meant: str) -> bool:
    """A letter too many or too few, or two swapped. Another letter is more often another word: `score`, `store`."""
    short, long = sorted((given, meant), key=len)
    omissions = (long[:at] + long[at + 1 :] for at in range(1, len(long)))
    swaps = (long[:at] + long[at + 1] + long[at] + long[at + 2 :] for at in range(len(long) - 1))
    return given == meant or (len(short) > 2 and len(long) - len(short) < 2 and short in (*omissions, *swaps))


def refuse_dropped_fields(given: Iterable[str], known: Collection[str], limiting: Collection[str]) -> None:
    """`limiting` are the known fields that carry a scope or a TTL."""
    for name in given:
        if name in known:
            continue
        squashed = _squash(name)
        meant = next((field for field in limiting if _is_misspelling(squashed, _squash(field))), None)
        if meant is not None and name not in limiting:
            raise Refusal(Reason.UNKNOWN_FIELD, f"{name[:64]!r} is not a field here; did you mean {meant!r}?")
        if _SCOPE_OR_TTL.fullmatch(squashed):
            raise Refusal(Reason.UNKNOWN_FIELD, f"{name[:64]!r} is not one of: {', '.join(sorted(known))}.")


def refuse_unsafe_selector(selector: Mapping[str, str], given: Iterable[str], known: Collection[str]) -> None:
    unknown = [name for name in given if name not in known]
    if unknown:
        raise Refusal(Reason.UNSAFE_SELECTOR, f"{unknown[0][:64]!r} is not one of: {', '.join(sorted(known))}.")
    if not selector:
        raise Refusal(Reason.UNSAFE_SELECTOR, "It names nobody.")
    for name, value in selector.items():
        # Within a longer value a `*` is mostly just a character. Where it is not, the vendor's list gives that away.
        if not value.strip("*% "):
            raise Refusal(Reason.UNSAFE_SELECTOR, f"{name!r} must be one exact value.")


def refuse_patterns(selection: Mapping[str, str]) -> None:
    """An operator who types a `*` means a pattern, and a selection takes only values."""
    for name, value in selection.items():
        if "*" in value:
            raise Refusal(Reason.UNSAFE_SELECTOR, f"{name!r} must be one exact value.")
