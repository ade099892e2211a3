"""Turning a client's forget into jobs, and their outcome into an answer."""

from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id
from gateway.guards.answers import Answer, Directives, failed, is_failure
from gateway.guards.bulk.sweep import Sweep
from gateway.guards.forget.driver import run_forget
from gateway.guards.forget.job import StoredRequest, SweepJob, new_forget
from gateway.guards.jobs import Run
from gateway.guards.tenant import Tenant
from gateway.index.transaction import Transaction
from gateway.rules.admission import refuse_dropped_fields, refuse_unsafe_selector
from gateway.rules.authority import Cause
from gateway.rules.forget.request import Sender, Target, Terms
from gateway.rules.forget.verdicts import is_refused
from gateway.rules.records import Mode
from gateway.rules.scope import Labels
from gateway.rules.verdicts import PENDING, Judgement, Reason, Refusal, Verdict
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.polling import scope_of_container
from gateway.vendors.profile.routes import Action
from gateway.vendors.reading.bodies import malformed
from gateway.vendors.reading.requests import Call
from gateway.vendors.reading.selections import is_read_whole, reaches_the_lists
from gateway.vendors.transports.wire import Reply


async def guard_forget(tenant: Tenant, call: Call, directives: Directives) -> Answer:
    caller = tenant.vendor.caller_of(call.request, call.caller_labels())
    terms = terms_of(tenant, caller, directives)
    try:
        answer = await _start(tenant, call, caller, terms)
    except Refusal as refusal:
        if is_failure(refusal):
            return failed(tenant, terms.decision, call.route.match, refusal)
        return refused(tenant, call, terms, refusal)
    if answer.judgement is None:
        return answer
    verdict, reason = answer.judgement
    if verdict is Verdict.PENDING:
        tenant.audit.log(Decision("forget_pending", terms.decision, PENDING, route=call.route.match))
    answer.mode = answer.mode or Mode.TOMBSTONE
    if is_refused(answer.judgement, must_be_proved=tenant.policy.forgets.on_unverified == "fail"):
        unmet = answer.refusal or Refusal(reason or Reason.STILL_CHECKING, "The gateway hides the record.")
        return replace(answer, reply=None, refusal=unmet)
    return answer


def terms_of(tenant: Tenant, caller: Caller, directives: Directives) -> Terms:
    owner = ",".join(f"{name}={value}" for name, value in tenant.profile.scope.owner_of(caller.labels).items())
    actor = directives.actor or owner or f"credential:{tenant.credential_tag(caller)}"
    return Terms(
        cause=Cause.REQUEST,
        decision=new_id(),
        mode=directives.mode,
        actor=actor,
        reason=directives.reason or "requested",
    )


def refused(tenant: Tenant, call: Call, terms: Terms, refusal: Refusal) -> Answer:
    judgement = Judgement(Verdict.VIOLATED, refusal.reason)
    details = {"actor": terms.actor, "mode": terms.mode, "message": str(refusal)}
    tenant.audit.log(
        Decision("forget_refused", terms.decision, judgement, refusal.record, call.route.match, details, warning=True)
    )
    return Answer(judgement=judgement, decision=terms.decision, refusal=refusal)


async def _start(tenant: Tenant, call: Call, caller: Caller, terms: Terms) -> Answer:
    follow = terms.mode is Mode.ERASE or tenant.policy.forgets.derived == "cascade"
    if call.route.action is not Action.FORGET:
        bulk = await _sweep_of_a_scope(tenant, call, _sweep(tenant, call, caller, terms, follow=follow))
        return await Run(tenant, bulk).start(lambda run: Sweep(run).forget_scope(call)).answer()
    targets = named_targets(tenant, call)
    own_terms = replace(terms, sender=Sender.CALLER, may_rewrite=call.route.rewrite)
    takes_more = follow or await _may_have_pieces(tenant, call, targets)
    job = new_forget(tenant, new_id() if takes_more else terms.decision, own_terms, targets, caller, call.route.match)
    job.original, imitation = StoredRequest.of(call.request), _imitation(call, targets)
    if takes_more:
        sweep = replace(_sweep(tenant, call, caller, terms, follow=True), only_pieces=not follow)
        return await Run(tenant, sweep).start(lambda run: Sweep(run).forget_record(job, imitation)).answer()
    return await Run(tenant, job).start(lambda run: run_forget(run, imitation)).answer()


async def _may_have_pieces(tenant: Tenant, call: Call, targets: list[Target]) -> bool:
    """A text that the vendor has split goes whole, with the record that the vendor named for it."""
    keys = [target.key for target in targets]

    def is_referenced(txn: Transaction) -> bool:
        # A write that has the lock may still be looking for its pieces.
        txn.wait_for_all(keys, "")
        return txn.is_referenced(keys)

    return call.kind.record.piece_of is not None and await tenant.index.transact(is_referenced)


def _sweep(tenant: Tenant, call: Call, caller: Caller, terms: Terms, *, follow: bool) -> SweepJob:
    route = call.route.match
    return SweepJob(
        type="sweep", id=terms.decision, started=tenant.now(), caller=caller, route=route, terms=terms, follow=follow
    )


async def _sweep_of_a_scope(tenant: Tenant, call: Call, sweep: SweepJob) -> SweepJob:
    caller, profile = sweep.caller, tenant.profile
    scope = await scope_of_container(tenant.vendor, call.route, read_selector(tenant, call), caller.for_a_client())
    within = profile.scope.without_filters(scope)
    kind = call.kind.name if call.route.action is Action.BULK_FORGET else call.route.kind
    kinds = profile.kinds.values() if kind is None else [profile.kind(kind)]
    return replace(
        sweep,
        phase="fencing",
        scope=scope,
        kind=kind,
        terms=replace(sweep.terms, within=within),
        caller=caller.acting_as(caller.labels or within),
        can_be_listed=is_read_whole(call) and reaches_the_lists(profile, kinds, scope),
    )


def read_selector(tenant: Tenant, call: Call) -> Labels:
    fixed = tenant.profile.scope.fixed
    try:
        selector = {name: value for name, value in call.stated(call.view).items() if name not in fixed}
    except Refusal:
        raise Refusal(Reason.UNSAFE_SELECTOR, "Each of its fields must be one exact value.") from None
    given = call.field_names(call.view) if call.route.fields is not None else []
    refuse_unsafe_selector(selector, given, call.route.fields or ())
    tenant.require_owned(selector)
    return selector


def named_targets(tenant: Tenant, call: Call) -> list[Target]:
    targets: dict[str, Target] = {}
    for view in call.items():
        if call.route.fields is not None:
            refuse_dropped_fields(call.field_names(view), call.route.fields, call.route.limiting_fields)
        record_id, labels = call.required_id(view), call.labels(view)
        if set(labels) - set(tenant.profile.scope.fixed):
            tenant.require_owned(labels)
        key = call.kind.key_of(record_id)
        targets.setdefault(key, Target(id=record_id, key=key, kind=call.kind.name, labels=labels))
    if not targets:
        raise malformed("It names no record.")
    return list(targets.values())


def _imitation(call: Call, targets: list[Target]) -> Reply | None:
    addresses = [call.kind.address_of(target.id) for target in targets]
    if call.route.success is None:
        return None
    return call.route.success.build({**call.view, "count": len(targets), "addresses": addresses})
