"""A stored decision in plain words: the request, the evidence, the rule and the action."""

from collections.abc import Iterator, Mapping
from typing import Any

from gateway.audit.history import Event
from gateway.rules.verdicts import Reason

_MEANINGS = {reason.value: reason.meaning for reason in Reason}
_PROBES = {
    "denied": "An outsider was refused the record, while its owner could read it.",
    "not_found": "An outsider did not find the record, while its owner did. That proves less than a refusal.",
    "visible": "An outsider could read the record.",
    "inconclusive": "Looking for the record as an outsider proved nothing.",
}
_AFTERWARDS = {
    "gone": "no longer gives it",
    "present": "still gives it",
    "too_early": "had not caught up with the forget",
    "no_barrier": "does not give it, but may not have caught up",
    "failed": "did not answer",
    "denied": "refused the check",
    "unclear": "gave neither the record nor the exact sign of absence",
    "crowded": "had too many hits to read",
    "other_content": "gives other content",
    "other_spelling": "gives a record of another spelling",
    "not_asked": "could not be asked",
}
_BARRIERS = {
    "log_position": "Reads counted only once they had reached position {position} in the vendor's log.",
    "polled_operation": "Reads counted only once the vendor had reported the operation done.",
    "synchronous": "The vendor applies a forget before it replies.",
    "declared_bound": "Reads counted only after the declared replication bound of {bound_seconds} s.",
    "none": "The vendor does not show when a forget has taken effect.",
}
_WHAT_BECAME_OF_IT = {
    "deleted_and_verified": "The record was deleted, and the delete was verified.",
    "hidden_and_being_deleted": "The record is hidden, and is being deleted.",
    "contained_in_old_scope": "The record stays, contained in its old scope.",
    "left_alone": "The record that the vendor named is older than this write, and was left alone.",
}
_ACTIONS = {
    "write_pending": "The record is contained in the requested scope while the checks go on.",
    "write_unverified": "The record is contained in the requested scope, and the case was escalated.",
    "write_verified": "The write stands.",
    "write_withdrawn": "The write's verdict was withdrawn, and the case was escalated.",
    "promotion_blocked": "The write was refused, and the case was escalated.",
    "reanimation_flagged": "The write was let through, and the case was escalated.",
    "text_reaffirmed": "The write was let through, since the caller reaffirmed the text.",
    "forget_verified": "The record is gone, and a signed receipt says what was checked.",
    "forget_absent": "There was nothing to hide.",
    "forget_repeated": "The record had been forgotten before, so nothing was sent.",
    "forget_pending": "The gateway hides the record while the checks go on.",
    "forget_partial": "The gateway hides the record and what remains of it.",
    "forget_unverified": "The gateway hides the record, and the case was escalated.",
    "forget_failed": "The gateway hides the record and will try again. The case was escalated.",
    "resurrection_detected": "The verdict was withdrawn, the record is hidden, and the case was escalated.",
    "recheck_failed": "The gateway will try again. The case was escalated.",
    "record_expired": "The gateway hides the record, and deletes it at the vendor.",
    "other_content_kept": "The new content stays, and is served.",
    "read_filtered": "The records were left out of the reply.",
    "route_unmatched": "The request was passed on unchecked, and its route was escalated.",
    "request_failed": "The client got an error.",
    "record_restored": "The record was written back from its sealed copy.",
    "erase_started": "The erasure began.",
    "records_exported": "An operator was given the records of a selection.",
    "certificate_issued": "An operator was given the certificate.",
    "forget_stalled": "The gateway keeps trying. The case was escalated.",
    "hold_placed": "The gateway destroys nothing in this selection until the hold is released.",
    "doubt_settled": "An operator has answered for data with no known owner, so it no longer keeps erasures partial.",
    "messages_expired": "The TTL of a write ran out, and its raw messages were purged from a storage surface.",
    "hold_released": "What the hold had put off now happens.",
    "destruction_deferred": "The record stays at the vendor until its legal hold is released.",
    "retention_applied": "The records that were too old, and not held, were made to expire.",
    "retention_observed": "Nothing was deleted, since the policy only observes.",
    "escalation_acknowledged": "The escalation was closed.",
    "escalation_retried": "The work on its records was taken up again.",
    "index_missing": "The store has had another index, so nothing is erased until an operator has answered.",
    "retention_skipped": "The retention rules were not applied, because a legal hold may have been lost.",
    "escalation_kept": "An operator accepted its records that were back at the vendor.",
    "record_kept": "An operator accepted the record that was back at the vendor, and it is served again.",
}
_RELATED = {"legal_hold": "Legal hold", "erasure": "Certified decision", "latest_decision": "Its latest decision"}
_RULES = {
    "write_verified": "The stored scope and lifetime must be within what was asked, and they are.",
    "forget_verified": "Each read that showed the record must show it gone, past the barrier, and each does.",
    "record_expired": "A record is not served past its deadline.",
    "read_filtered": "A read gets no record that is forgotten, expired, or contained in another scope.",
}
_POLICY_KEYS = {
    "ttl_required": "writes.scopes",
    "ttl_too_long": "writes.scopes",
    "scope_forbidden": "writes.scopes and owns",
    "ttl_lengthened": "writes.clock_skew",
    "reanimation": "forgets.reanimation",
    "unsafe_forget": "references",
    "route_forbidden": "routes",
    "unknown_route": "routes",
    "no_barrier": "upstream.replication_bound",
    "barrier_not_passed": "proof_deadline",
    "still_checking": "reply_deadline",
    "probe_inconclusive": "writes.probe and upstream.probe_credential",
    "check_denied": "upstream.service_credential",
}


def explain(event: Event) -> dict[str, list[str]]:
    parts = {"request": _request, "evidence": _evidence, "rule": _rule, "action": _action}
    return {name: list(tell(event)) for name, tell in parts.items()}


def _pairs(labels: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in labels.items())


def _placement(place: Mapping[str, Any]) -> str:
    labels = f"({_pairs(place['scope'])})" if place.get("scope") else ""
    scope = " ".join(filter(None, ["scope", place.get("level"), labels]))
    ttl = place.get("ttl")
    lifetime = "no expiry" if ttl is None else f"a TTL {ttl}" if isinstance(ttl, str) else f"a TTL of {ttl:.10g} s"
    return f"{'a scope not shown' if scope == 'scope' else scope}, with {lifetime}"


def _origin(event: Event) -> str:
    cause = event.get("cause")
    if event.get("operator"):
        return f"An operator's command, with the admin token {event['operator']}."
    if cause == "operator" or "operator" in event or event["event"] == "certificate_issued":
        return "An operator's command."
    if cause not in (None, "request") or not event.get("route"):
        return f"The gateway's own work{f' ({cause})' if cause else ''}."
    return f"{event['route']}, from {_pairs(event['caller'])}." if event.get("caller") else f"{event['route']}."


def _selection(selection: Mapping[str, Any]) -> Iterator[str]:
    if selection["subject"]:
        yield f"Subject: {selection['subject']}"
    if selection["scopes"]:
        yield f"Scopes: {'; '.join(map(_pairs, selection['scopes']))}"
    if selection.get("by_text"):
        yield "Only records with a given text, which is not recorded."
    if selection.get("type"):
        yield f"Only records of the type {selection['type']}."
    if selection.get("written_before"):
        yield f"Only records written before {selection['written_before']}."


def _whom_it_is_about(event: Event) -> Iterator[str]:
    if event.get("record") and not isinstance(event.get("records"), list):
        yield f"Record: {event['record']}"
    if event.get("selection"):
        yield from _selection(event["selection"])
    elif isinstance(event.get("scope"), dict):
        yield f"Every record of {_pairs(event['scope'])}."
    if event.get("escalated_for"):
        yield f"Escalation: {event['escalated_for']}, with {event['count']} case(s)."
    if event.get("latest_records"):
        yield f"Its latest records: {', '.join(event['latest_records'])}"
    if event.get("owners"):
        yield f"Their owners: {'; '.join(map(_pairs, event['owners']))}"
    for name, label in _RELATED.items():
        if event.get(name):
            yield f"{label}: {event[name]}"


def _request(event: Event) -> Iterator[str]:
    yield _origin(event)
    yield from _whom_it_is_about(event)
    if event.get("requested"):
        yield f"It asked for {_placement(event['requested'])}."
    for name, label in (("mode", "Mode"), ("actor", "Actor"), ("stated_reason", "Stated reason"), ("note", "Note")):
        if event.get(name):
            yield f"{label}: {event[name]}"


def _evidence(event: Event) -> Iterator[str]:
    if event.get("resolved"):
        yield f"The vendor stored it in {_placement(event['resolved'])}."
    if event.get("probe") in _PROBES:
        yield _PROBES[event["probe"]]
    if (barrier := event.get("barrier")) and barrier["type"] in _BARRIERS:
        yield _BARRIERS[barrier["type"]].format(**{"position": "?", "bound_seconds": "?", **barrier})
    for surface in event.get("surfaces") or ():
        before = "showed it before, and" if surface["showed_it_before"] else "had not shown it before, and"
        yield f"The read {surface['name']} {before} {_AFTERWARDS.get(surface['after'], surface['after'])}."
    for name, after in (event.get("spellings") or {}).items():
        yield f"The name {name} {_AFTERWARDS.get(after, after)}."
    if (event.get("attempts") or 0) > 1:
        yield f"The forget was sent {event['attempts']} times."
    if event.get("removed"):
        yield f"The vendor's reply held {', '.join(event['records'])} ({_pairs(event['removed'])})."
    if event.get("counts"):
        outcome = "It found" if event["event"] == "records_exported" else "Its records ended as"
        yield f"{outcome}: {_pairs(event['counts'])}."
    if event.get("certified_verdict"):
        yield f"The certificate gave the verdict {event['certified_verdict']}."
    if event.get("because_of"):
        yield f"The index has {event['because_of']} as forgotten."
    if event.get("forgotten_at"):
        yield f"It was forgotten at {event['forgotten_at']}, with the verdict {event.get('withdrawn_verdict')}."


def _rule(event: Event) -> Iterator[str]:
    reason = event.get("reason")
    if rule := event.get("message") or _MEANINGS.get(reason or "") or _RULES.get(event["event"]):
        yield rule
    keys = f"; see {_POLICY_KEYS[reason]}" if reason in _POLICY_KEYS else ""
    yield f"Policy revision {event['policy_revision']}{keys}."


def _action(event: Event) -> Iterator[str]:
    name = event["event"]
    # Operators' commands, and work left from a time of enforcing, take effect in either mode.
    if event.get("observing") and event.get("cause", "request") == "request" and _is_only_watched(name):
        refused = event.get("verdict") == "violated"
        yield "None: the tenant only observes." + (" Enforcing would have refused this request." if refused else "")
    elif name.endswith("_refused") or name == "reanimation_blocked":
        yield "The request was refused before it reached the vendor."
    elif name in _ACTIONS:
        yield _ACTIONS[name]
    if name == "promotion_blocked" and (fate := event.get("action")):
        yield _WHAT_BECAME_OF_IT.get(fate, f"The record is hidden; its delete is {fate.rpartition('_')[2]}.")


def _is_only_watched(name: str) -> bool:
    return name.startswith(("write_", "forget_", "reanimation_")) or name in ("promotion_observed", "request_refused")
