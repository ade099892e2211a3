"""From what an operator asks for, or a policy says, to the scopes and conditions of a selection."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gateway.guards.facts import has_timestamp
from gateway.guards.subjects import can_be_stored, owned_scopes, subject_scopes
from gateway.guards.tenant import Tenant
from gateway.policy.tenant import Policy
from gateway.rules.admission import refuse_patterns, refuse_unsafe_selector
from gateway.rules.coverage import Gap
from gateway.rules.scope import Labels
from gateway.rules.selections import ANY, SUBJECT, Conditions, Criteria
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.model import Profile
from gateway.vendors.reading.requests import check_name, naming_the_cause


class SelectionRequest(NamedTuple):
    subject: str | None = None
    scope: Mapping[str, str] | None = None
    text: str | None = None
    type: str | None = None
    older_than: float | None = None


def exact_scope(tenant: Tenant, scope: Mapping[str, str]) -> Labels:
    model = tenant.profile.scope
    refuse_unsafe_selector(scope, scope, [name for name in model.dimensions if name not in model.fixed])
    refuse_patterns(model.without_filters(dict(scope)))
    try:
        labels = model.flatten({name: check_name(name, value) for name, value in scope.items()})
    except ValueError as error:
        raise naming_the_cause(error) from None
    if names := model.not_uuids(labels):
        raise Refusal(Reason.MALFORMED_REQUEST, f"Give {names[0]} by its id, which is a UUID, and not by its name.")
    tenant.require_owned(labels)
    return labels


def unmatched_rules(tenant: Tenant, criteria: Criteria) -> list[Gap]:
    """The application must store such a name in another spelling, and only the policy can say which."""
    if criteria.subject is None:
        return []
    if not (scopes := owned_scopes(tenant, criteria.subject)):
        return [Gap(place="this subject's scopes, which the tenant does not own", advice="Ask the tenant that does.")]
    if not (count := sum(not can_be_stored(tenant, scope) for scope in scopes)):
        return []
    advice = "A label cannot hold a dot. Set subject_dots_as in the policy to what your application writes for one."
    return [Gap(place="rules under subjects that cannot match this name", count=count, advice=advice)]


def criteria_of(tenant: Tenant, asked: SelectionRequest) -> Criteria:
    if asked.subject is not None and asked.scope:
        raise Refusal(Reason.UNSAFE_SELECTOR, "Give either a subject or a scope.")
    if any(given is not None and not given.strip() for given in (asked.text, asked.type)):
        raise Refusal(Reason.UNSAFE_SELECTOR, "A text or a type cannot be empty.")
    if lack := _lack(tenant.profile, by_type=asked.type is not None, by_age=asked.older_than is not None):
        raise Refusal(Reason.MALFORMED_REQUEST, f"The {lack}.")
    subject = asked.subject
    scopes = [exact_scope(tenant, asked.scope or {})] if subject is None else subject_scopes(tenant, subject)
    before = None if asked.older_than is None else max(tenant.now() - asked.older_than, 0.0)
    return Criteria(
        scopes=scopes, conditions=Conditions(text=asked.text, type=asked.type, before=before), subject=subject
    )


def _lack(profile: Profile, *, by_type: bool, by_age: bool) -> str | None:
    if by_type and not any(kind.record.type for kind in profile.kinds.values()):
        return f"records of profile {profile.name} have no type"
    if by_age and not any(map(has_timestamp, profile.kinds.values())):
        return f"records of profile {profile.name} have no timestamp, so their age cannot be known"
    return None


def _misfit_of(scope: Mapping[str, str], profile: Profile) -> str | None:
    model = profile.scope
    known = [name for name in model.dimensions if name not in model.fixed]
    if unknown := scope.keys() - known:
        return f"{min(unknown)} is unknown; profile {profile.name} has the dimensions {', '.join(known)}"
    labels = model.flatten(scope)
    if any(not label or (ANY in label and label != ANY) for label in labels.values()):
        return "has an empty label, or a * within one; * stands for one whole label"
    if names := [name for name in model.not_uuids(labels) if labels[name] not in (ANY, SUBJECT)]:
        return f"give {names[0]} by its id, which is a UUID, and not by its name"
    return None


def privacy_misfits(policy: Policy, profile: Profile) -> Iterator[tuple[str, str]]:
    kinds = profile.kinds.values()
    for key, scopes in (("subjects", policy.subjects), ("retention", [rule.scope for rule in policy.retention])):
        for scope in scopes:
            if misfit := _misfit_of(scope, profile):
                yield key, misfit
    for rule in policy.retention:
        if lack := _lack(profile, by_type=rule.type is not None, by_age=True):
            yield "retention", lack
        if any(SUBJECT in value for value in rule.scope.values()):
            yield "retention", f"has no subject; write * in place of {SUBJECT}"
    for surface in policy.storage:
        if not any(surface.type in kind.storage for kind in kinds):
            yield "storage", f"profile {profile.name} has no storage surface {surface.type}"
    if len({surface.type for surface in policy.storage}) < len(policy.storage):
        yield "storage", "names one type twice; give each once"
    if policy.subject_key is not None and not any(kind.subject_key for kind in kinds):
        yield "subject_key", f"means nothing under profile {profile.name}; use subjects"


def with_subject_key(profile: Profile, key: str | None) -> Profile:
    def renamed(kind: Kind) -> Kind:
        text = kind.model_dump_json(exclude_unset=True)
        return Kind.model_validate_json(re.sub(rf"\b{re.escape(kind.subject_key or '')}\b", key or "", text))

    if key is None:
        return profile
    kinds = {name: renamed(kind) if kind.subject_key else kind for name, kind in profile.kinds.items()}
    return profile.model_copy(update={"kinds": kinds})
