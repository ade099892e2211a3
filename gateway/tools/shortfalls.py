"""Where a policy demands what a profile can never give."""

from collections.abc import Iterator

from gateway.policy.tenant import Policy
from gateway.vendors.profile.kinds import Barrier, Kind
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.routes import FORGETS, WRITES, Action


def shortfalls(policy: Policy, profile: Profile) -> Iterator[tuple[str, str]]:
    """The policy's key, and what will happen."""
    for kind in profile.kinds.values():
        actions = {route.action for route in profile.routes if profile.kind(route.kind) is kind}
        subject = f"profile {profile.name}" + (f" (kind {kind.name})" if len(profile.kinds) > 1 else "")
        found = [
            *(_of_writes(policy, kind) if actions.intersection(WRITES) else ()),
            *(_of_forgets(policy, kind) if actions.intersection(FORGETS) else ()),
        ]
        yield from ((key, f"{subject} {message}") for key, message in found)
    if policy.owns and policy.mode == "observe":
        yield "owns", "is not enforced in observe mode, so this tenant can reach the others on its account"
    elif policy.owns and policy.routes.prose == "pass" and any(each.action is Action.PROSE for each in profile.routes):
        yield "owns", f"makes the gateway refuse the routes of profile {profile.name} that it cannot filter"


def _lacks(barrier: Barrier, policy: Policy) -> bool:
    return barrier.type == "none" and policy.upstream.replication_bound is None


def _of_writes(policy: Policy, kind: Kind) -> Iterator[tuple[str, str]]:
    writes = policy.writes
    outcome = "refused" if writes.on_unverified == "block" else "unverified"
    if not kind.probes and writes.probe == "always":
        yield "writes.probe", f"has no probes, so writes will be {outcome}; use probe: sensitive"
    elif not kind.probes and writes.sensitive:
        yield "writes.sensitive", f"has no probes, so sensitive writes will be {outcome}"
    if writes.on_unverified != "block":
        return
    if kind.write_barrier.type == "poll":
        yield "writes.on_unverified", "queues writes, and block refuses one that is still pending; use contain"
    elif writes.read_back == "after_reply":
        yield "writes.read_back", "cannot prove a write before the reply under after_reply, so block refuses every one"


def _of_forgets(policy: Policy, kind: Kind) -> Iterator[tuple[str, str]]:
    forgets, fails = policy.forgets, policy.forgets.on_unverified == "fail"
    outcome = "every forget will get 424" if fails else "every forget will be escalated"
    soft = forgets.at_vendor == "rewrite" and kind.tombstone is not None and kind.tombstone.keeps_text
    if _lacks(kind.forget_barrier, policy):
        yield "upstream.replication_bound", f"shows no barrier for forgets, so {outcome} unless this is set"
    if fails and kind.get.absent is None:
        yield "forgets.on_unverified", f"has no sign of absence, so {outcome}; use escalate"
    purged = {entry for surface in policy.storage for entry in kind.storage.get(surface.type, ())}
    if fails and not purged.issuperset(kind.residue):
        yield "forgets.on_unverified", f"knows of a copy that outlives a forget, so {outcome}; use escalate"
    elif fails and soft:
        yield "forgets.at_vendor", "keeps the text of a tombstone, so each tombstone will get 424; use delete"
    if policy.references.content_addressed is False and kind.content_addressed:
        yield "references.content_addressed", "says that the store deduplicates by content; leave this null"
