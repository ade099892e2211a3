"""The scopes in which the policy says that a person's records lie."""

from gateway.guards.tenant import Tenant
from gateway.rules.admission import refuse_patterns, refuse_unsafe_selector
from gateway.rules.scope import Labels
from gateway.rules.selections import SUBJECT, for_subject, owned_part
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.profile.scopes import ScopeModel
from gateway.vendors.reading.requests import check_name


def subject_patterns(tenant: Tenant) -> list[Labels]:
    profile, model = tenant.profile, tenant.profile.scope
    stated = tenant.policy.subjects or ([{model.owner[0]: SUBJECT}] if model.owner and len(model.owner) == 1 else [])
    if not stated:
        example = _example_of_a_rule(model)
        raise Refusal(
            Reason.UNSAFE_SELECTOR,
            f"The policy does not say where a subject's records lie; add subjects: [{{{example}}}], or use a scope.",
        )
    implied = [{kind.lies_in[0]: SUBJECT} for kind in profile.kinds.values() if kind.subject_key and kind.lies_in]
    return [model.flatten(each) for each in (*stated, *(each for each in implied if each not in stated))]


def _example_of_a_rule(model: ScopeModel) -> str:
    if model.path:
        return f'{model.path}: "*.{SUBJECT}"'
    *wider, person = model.owner or [*model.dimensions, "user_id"][:1]
    return ", ".join([*(f"{name}: ID" for name in wider if name in model.uuids), f'{person}: "{SUBJECT}"'])


def subject_scopes(tenant: Tenant, subject: str) -> list[Labels]:
    refuse_unsafe_selector({"subject": check_name("the subject", subject)}, (), ())
    refuse_patterns({"subject": subject})
    return [scope for scope in owned_scopes(tenant, subject) if can_be_stored(tenant, scope)]


def owned_scopes(tenant: Tenant, subject: str) -> list[Labels]:
    return [owned for scope in _filled_in(tenant, subject) if (owned := owned_part(scope, tenant.owns))]


def unowned_scopes(tenant: Tenant, subject: str) -> list[Labels]:
    """Those outside the tenant's part of the store. A thread lies in no namespace, for one."""
    return [scope for scope in _filled_in(tenant, subject) if owned_part(scope, tenant.owns) is None]


def _filled_in(tenant: Tenant, subject: str) -> list[Labels]:
    model, dots_as = tenant.profile.scope, tenant.policy.subject_dots_as
    in_a_path = subject if dots_as is None else subject.replace(model.separator, dots_as)
    refuse_unsafe_selector({"subject": in_a_path}, (), ())
    refuse_patterns({"subject": in_a_path})
    return [for_subject(each, in_a_path if model.path_of(each) else subject) for each in subject_patterns(tenant)]


def can_be_stored(tenant: Tenant, scope: Labels) -> bool:
    """No label can hold the separator, and the vendor would read such a one as two."""
    model = tenant.profile.scope
    return not any(model.separator in label for label in model.path_of(scope))
