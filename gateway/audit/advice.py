"""What an operator should do about an escalation."""

_BLOCKED = "The write was refused."
ADVICE = {
    "scope_widened": f"{_BLOCKED} Compare the asked and the stored scope in the evidence, and correct the vendor's "
    "settings or the request.",
    "ttl_dropped": f"{_BLOCKED} Turn expiry on at the vendor, or have the profile say that it holds no TTL, so that "
    "the gateway does.",
    "ttl_lengthened": f"{_BLOCKED} Look for a minimum or default TTL at the vendor; if only the clocks differ, raise "
    "writes.clock_skew.",
    "visible_to_outsider": f"{_BLOCKED} Check the vendor's access rules: other records of this scope may be exposed.",
    "merged_into_wider_record": f"{_BLOCKED} Look for its text in the older record, and turn deduplication off at "
    "the vendor.",
    "reanimation": "Find the application that still has the text, and forget the new record unless its owner wants it.",
    "barrier_not_passed": "Check the vendor's replication lag. Retry once it has caught up, or raise proof_deadline.",
    "no_barrier": "Set upstream.replication_bound to the longest that the vendor's replicas can lag.",
    "check_failed": "Check that the vendor is up and is not limiting the rate, then retry.",
    "check_denied": "Give the tenant a valid upstream.service_credential that may read these records, then retry.",
    "unclear_evidence": "Run memwarden inspect: the vendor's replies may no longer be what the profile describes.",
    "unreadable_reply": "Run memwarden inspect, and bring the profile in line with the vendor's replies.",
    "write_not_found": "Look for the record at the vendor, and have the application write it again if it is missing.",
    "write_lost": "Have the application write the record again.",
    "operation_failed": "Find the cause in the vendor's log, and have the application send the request again.",
    "outcome_unknown": "See at the vendor whether the change was made before anybody sends it again.",
    "address_rewritten": "Run memwarden inspect, and have the profile describe how the vendor changes addresses.",
    "probe_inconclusive": "Check that the vendor accepts upstream.probe_credential, and that it is an outsider's.",
    "no_positive_control": "See in the evidence which read never showed the record, and look for it at the vendor.",
    "surface_crowded": "Look for the record at the vendor, and give the profile a narrower list or search.",
    "other_content": "Find what has written it, maybe around the gateway. Forget or erase it again if it must go.",
    "other_spelling": "Look at the other record, and forget it under its own spelling if it is a copy.",
    "write_never_seen": "Retry once the vendor has worked off its queue.",
    "resurrected": "The gateway hides it. If it is from a backup or an import that you want, keep it; otherwise retry, "
    "which deletes it again.",
    "may_be_another_write": "See at the vendor whose these records are. Retry deletes them, and keep serves them.",
    "expiry_unreadable": "Name the store's database under storage, or set exclusive if every read passes through the "
    "gateway. Retry deletes these records, and keep serves them again.",
    "selection_not_listed": "Look at the vendor for what is left. To have such deletes checked, let the profile hand "
    "each field of the request to its listing unchanged.",
    "still_present": "The gateway hides it. Find out why the vendor ignores the delete, then retry.",
    "alias_remains": "The gateway hides it. Retry; if the name in the evidence still answers, delete it at the vendor.",
    "copy_remains": "See in the evidence what still has the text. Retry once the vendor's search index has caught up, "
    "or forget the other record.",
    "derived_remains": "Run memwarden erase on the record with a credential that may delete what was derived from it.",
    "legal_hold": "Nothing need be done: the delete goes ahead when the hold is released. See memwarden hold list.",
    "storage_unusable": "Find the cause in the log's storage_failed line and remove it, then run memwarden erase.",
    "index_missing": "Nothing is erased meanwhile. Go back to the earlier data directory or Redis if it still exists. "
    "Otherwise place the holds again, and run memwarden recover.",
    "unknown_route": "What it wrote has no verdict and no deadline. Once the route is guarded, run memwarden backfill.",
    "internal_error": "Find the decision's id in the gateway's log, and report the crash. The gateway tries again.",
}
_FOR_A_WRITE = "Read the evidence and look at the record at the vendor, then acknowledge."
_FOR_THE_REST = "Read the evidence and remove the cause, then retry, and acknowledge once the outcome is right."


def advice_for(reason: str, event: str) -> str:
    """A retry never sends a write again, so the fallback for writes does not offer one."""
    return ADVICE.get(reason) or (_FOR_A_WRITE if event.startswith(("write_", "promotion_")) else _FOR_THE_REST)
