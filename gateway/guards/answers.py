"""What a client tells the gateway in headers, and what a guard has to say in return."""

from msgspec import Struct
from multidict import CIMultiDict

from gateway.audit.decisions import Decision
from gateway.guards.tenant import Tenant
from gateway.policy.values import parse_duration
from gateway.rules.records import Mode
from gateway.rules.verdicts import Judgement, Reason, Refusal, unverified
from gateway.vendors.reading.bodies import malformed
from gateway.vendors.transports.wire import Reply, VendorError

_LONGEST_TEXT = 256


class Directives(Struct, frozen=True):
    ttl: float | None = None
    sensitive: bool = False
    mode: Mode | None = None
    reason: str | None = None
    actor: str | None = None
    reaffirm: bool = False
    may_be_rolled_back: bool = False
    """No header says this. In process, the call is part of the application's own open transaction."""


NO_DIRECTIVES = Directives()


class Answer(Struct):
    reply: Reply | None = None
    """The vendor's, or an imitation of it. None if the gateway refuses."""
    judgement: Judgement | None = None
    decision: str | None = None
    mode: Mode | None = None
    tombstone: str | None = None
    receipt: str | None = None
    refusal: Refusal | None = None
    repeated: bool = False
    """Forgets: the record was forgotten already, and the reply is an imitation."""
    other_names: tuple[str, ...] = ()
    """Forgets: the other spellings and aliases that still give a record."""


def take_directives(headers: CIMultiDict[str]) -> CIMultiDict[str]:
    """Remove the gateway's own headers, and return them."""
    if "memwarden-" not in " ".join(headers).lower():
        return CIMultiDict()
    taken = CIMultiDict((name, value) for name, value in headers.items() if name[:10].lower() == "memwarden-")
    for name in taken:
        headers.popall(name, None)
    return taken


def read_directives(headers: CIMultiDict[str]) -> Directives:
    if not headers:
        return NO_DIRECTIVES
    unread = headers.copy()
    mode = _choice(unread, "Memwarden-Forget", *Mode)
    directives = Directives(
        ttl=_ttl(_text(unread, "Memwarden-TTL")),
        sensitive=_choice(unread, "Memwarden-Sensitivity", "high", "normal", "low") == "high",
        mode=Mode(mode) if mode else None,
        reason=_text(unread, "Memwarden-Forget-Reason"),
        actor=_text(unread, "Memwarden-Actor"),
        reaffirm=_choice(unread, "Memwarden-Reaffirm", "true", "false") == "true",
    )
    if unread:
        # A misspelt Memwarden-TTL must not become a record that lives for ever.
        raise malformed(f"The header {next(iter(unread))[:64]!r} is unknown or repeated.")
    return directives


def _text(headers: CIMultiDict[str], name: str) -> str | None:
    value = headers.popone(name, None)
    if value is None:
        return None
    raw = value.strip().encode(errors="surrogateescape")
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        text = raw.decode("latin-1")
    if len(text) > _LONGEST_TEXT:
        raise malformed(f"{name} is longer than {_LONGEST_TEXT} characters.")
    return text


def _choice(headers: CIMultiDict[str], name: str, *choices: str) -> str | None:
    value = _text(headers, name)
    if value is not None and value.lower() not in choices:
        raise malformed(f"{name} must be one of: {', '.join(choices)}.")
    return value and value.lower()


def _ttl(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        if (seconds := parse_duration(text)) > 0:
            return seconds
    except ValueError:
        pass
    raise malformed("Memwarden-TTL must be a duration above zero, like 300 or 5m.")


_OWN_FAILURES = (Reason.INDEX_UNAVAILABLE, Reason.RECORD_BUSY, Reason.OVERLOADED, Reason.INTERNAL_ERROR)


def is_failure(refusal: Refusal) -> bool:
    """Whether the request ended without a ruling, because the vendor or the gateway could not serve."""
    return isinstance(refusal, VendorError) or refusal.reason in _OWN_FAILURES


def failed(tenant: Tenant, decision: str, route: str | None, refusal: Refusal) -> Answer:
    judgement = unverified(refusal.reason)
    tenant.audit.log(
        Decision("request_failed", decision, judgement, None, route, {"message": str(refusal)}, warning=True)
    )
    return Answer(judgement=judgement, decision=decision, refusal=refusal)
