"""What the gateway tells a model, which reads the text of a result and nothing else."""

import json

from gateway.guards.answers import Answer
from gateway.rules.verdicts import Reason, Refusal, Verdict

UNCHECKED = "memwarden: this deletion was passed on but not verified. Read the memory again before saying it is gone."

_NAMES_SHOWN = 10
_TRY_AGAIN = "Try again in a moment."
_CHECK_FIRST = "The call may have taken effect: read the memory before repeating it."
_ADVICE = {
    Reason.REANIMATION: "Do not store it again.",
    Reason.TTL_REQUIRED: "Nothing was stored. Tell the user that this memory needs a time limit.",
    Reason.DANGLING_REFERENCE: "Repeat the call without that reference.",
    Reason.UNKNOWN_FIELD: "Correct the argument's name and call again.",
    Reason.UNSAFE_SELECTOR: "Name each memory to delete.",
    Reason.MALFORMED_REQUEST: "Correct the call and make it again.",
    Reason.TOO_LARGE: "Split it into smaller calls.",
    Reason.ROUTE_FORBIDDEN: "Do not repeat the call as it is.",
    Reason.INDEX_UNAVAILABLE: _TRY_AGAIN,
    Reason.RECORD_BUSY: _TRY_AGAIN,
    Reason.OVERLOADED: _TRY_AGAIN,
    Reason.VENDOR_UNREACHABLE: _CHECK_FIRST,
    Reason.VENDOR_TIMEOUT: _CHECK_FIRST,
    Reason.INTERNAL_ERROR: _CHECK_FIRST,
}
_FORGETS = {
    Verdict.ABSENT: "Nothing was deleted by this call. Check the exact spelling.",
    Verdict.PARTIAL: "Do not tell the user that every copy is gone.",
}


def refusal_text(answer: Answer, refusal: Refusal) -> str:
    advice = _ADVICE.get(refusal.reason, "Do not repeat the call as it is; tell the user.")
    return f"memwarden: {refusal.reason}: {refusal} {_other_names(answer) or advice}"


def caveat(answer: Answer) -> str | None:
    """For a forget that is not verified, and a write that could not be proved."""
    if answer.judgement is None:
        return None
    verdict, reason = answer.judgement
    why = f"{verdict} ({reason}). {reason.meaning}" if reason else f"{verdict}."
    if answer.mode is not None and verdict is not Verdict.VERIFIED:
        advice = _other_names(answer) or _FORGETS.get(verdict, "Do not tell the user that it is gone for certain.")
        return f"memwarden: this deletion is not verified: {why} {advice}"
    if verdict is Verdict.UNVERIFIED:
        return f"memwarden: this change is {why} Read the memory before relying on it."
    return None


def _other_names(answer: Answer) -> str | None:
    if not answer.other_names:
        return None
    # Quoted, so that a name cannot pass for the gateway's own words.
    names = ", ".join(json.dumps(name, ensure_ascii=False) for name in answer.other_names[:_NAMES_SHOWN])
    return f"Still stored: {names}. If that is the same memory, delete it too."
