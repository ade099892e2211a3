"""Committing what is known of a write, and deleting the records that it should not have made."""

from gateway.guards.answers import Answer
from gateway.guards.forget.guard import run_forget
from gateway.guards.forget.job import Cause, ForgetJob, Plan, late_forget
from gateway.guards.jobs import Run
from gateway.guards.write.evidence import unaccounted
from gateway.guards.write.indexing import enter
from gateway.guards.write.job import WriteJob, Written
from gateway.guards.write.reporting import about_reanimation, about_write
from gateway.index.transaction import IN_FLIGHT, Transaction
from gateway.rules.lifecycle import Event, after
from gateway.rules.records import Landing, State, as_one_landing, each_landing
from gateway.rules.verdicts import PENDING, SUPERSEDED, Judgement, Reason, Refusal, Verdict, give_up, worst
from gateway.rules.writes import OWN_WORK, Origin
from gateway.vendors.wire import Reply


class _JudgeAgain(Exception):
    pass


async def make_durable(run: Run[WriteJob], *, keep_holds: bool = False) -> bool:
    """Store what is known so far, with the records contained. True if later mutations have replaced them all."""
    job = run.job
    bound, announced = {written.key for written in job.written if written.bound}, bool(job.landings)

    def change(txn: Transaction) -> bool:
        outcomes = [enter(txn, run, written, was_bound=written.key in bound, final=False) for written in job.written]
        if job.acknowledged and job.written and all(written.origin is not Origin.UNKNOWN for written in job.written):
            job.drop_intents(txn)
        if not announced and (not job.acknowledged or (job.mark is not None and not job.mark.is_ordered)):
            _announce_landings(txn, run)
        if not keep_holds:
            run.release_all(txn)
        return bool(outcomes) and all(outcome == SUPERSEDED for outcome in outcomes)

    return await run.commit(change)


def _announce_landings(txn: Transaction, run: Run[WriteJob]) -> None:
    """Tell forgets of a write that may land after them."""
    job = run.job
    items = {written.key: job.items[written.item] for written in job.written}
    items = items or {item.key or f"{IN_FLIGHT}{job.id}": item for item in job.items}
    items = {key: item for key, item in items.items() if item.update is None or item.content is not None}
    job.landings = tuple(items)
    for key, item in items.items():
        landing = Landing(
            job=job.id,
            until=txn.now + run.tenant.policy.proof_deadline,
            placement=item.asked.placement,
            fingerprint=None if item.extracts else item.fingerprint,
            acknowledged=job.acknowledged,
            replaces_since=None if item.update else job.started,
        )
        others = [each for each in each_landing(txn.landing(key), txn.now) if each.job != job.id]
        # A write that this one replaces would never show, and a forget would wait for it in vain.
        others = [each for each in others if not (each.acknowledged and job.acknowledged)]
        txn.put_landing(key, as_one_landing([landing, *others]))


async def settle(run: Run[WriteJob], reply: Reply | None) -> bool:
    """Commit the verdicts. False if the index has a fact that calls for another round."""
    tenant, job = run.tenant, run.job
    bound, rest = {written.key for written in job.written if written.bound}, unaccounted(job)
    job.answered_pending = job.acknowledged and run.overdue
    for written in job.written:
        written.judgement = give_up(written.judgement)
    violated = any(written.judgement.verdict is Verdict.VIOLATED for written in job.written)
    if violated and reply is not None and not run.overdue:
        # However long the commit takes, this client must not be told `pending` any more.
        blocked = [written for written in job.written if written.judgement.verdict is Verdict.VIOLATED]
        run.replace_offer(Answer(None, blocked[0].judgement, job.id, refusal=_refusal(job, blocked)))

    def change(txn: Transaction) -> list[Judgement]:
        outcomes = [enter(txn, run, written, was_bound=written.key in bound, final=True) for written in job.written]
        rejected = [_rejects_stored_text(txn, run, written) for written in job.written]
        if any(rejected) or any(written.judgement == PENDING for written in job.written):
            raise _JudgeAgain
        for written, outcome in zip(job.written, outcomes, strict=True):
            _stage_decisions(txn, run, written, outcome)
        if rest is not None:
            tenant.audit.stage(txn, about_write(job, next(iter(job.items), None), None, rest))
            _contain_what_may_have_changed(txn, job)
        if violated:
            job.phase, job.blocked = (
                "compensating",
                [number for number, each in enumerate(outcomes) if each.verdict is Verdict.VIOLATED],
            )
            job.clean_up(txn, tenant)
        return outcomes

    try:
        outcomes = await (run.commit(change) if violated else run.finish(change))
    except _JudgeAgain:
        for written in job.written:
            written.bound = written.key in bound
        return False
    answer = Answer(reply, worst([*outcomes, *filter(None, [rest])]), job.id)
    if violated:
        await compensate(run, answer)
    else:
        run.conclude(answer)
    return True


def _contain_what_may_have_changed(txn: Transaction, job: WriteJob) -> None:
    """An update that was never found may have been applied, and have widened its record."""
    for key in (item.key for item in job.items if item.update is not None and item.key is not None):
        entry = txn.entry(key)
        if entry is not None and entry.generation and entry.state is State.LIVE:
            entry.state = after(entry.state, Event.DOUBT)
            txn.put_entry(key, entry)


def _rejects_stored_text(txn: Transaction, run: Run[WriteJob], written: Written) -> bool:
    """Extraction can bring forgotten text back out of an innocent request. True if that changes the verdict."""
    tenant, item = run.tenant, run.job.items[written.item]
    extracted = [fingerprint for fingerprint in written.prints if fingerprint != item.fingerprint]
    if written.origin not in OWN_WORK or not extracted or written.judgement.verdict is Verdict.VIOLATED:
        return False
    owner = tenant.owner_tag(item.asked.placement.labels)
    if not [fingerprint for fingerprint in extracted if txn.bar(fingerprint, owner)]:
        return False
    if tenant.policy.forgets.reanimation == "flag" or run.job.reaffirm:
        item.reanimates = True
        return False
    written.judgement = Judgement(Verdict.VIOLATED, Reason.REANIMATION)
    return True


def _stage_decisions(txn: Transaction, run: Run[WriteJob], written: Written, outcome: Judgement) -> None:
    job, audit = run.job, run.tenant.audit
    item = job.items[written.item]
    decision = about_write(job, item, written, outcome)
    if outcome.verdict is Verdict.VIOLATED:
        # Its log line waits until it can say what became of the record.
        audit.stage_quietly(txn, decision)
    else:
        audit.stage(txn, decision)
    if item.reanimates:
        audit.stage(txn, about_reanimation(job, item, written.id, outcome))


async def compensate(run: Run[WriteJob], answer: Answer | None) -> None:
    tenant, job = run.tenant, run.job
    blocked = [job.written[number] for number in job.blocked]
    if answer is not None and blocked:
        answer = Answer(None, answer.judgement, job.id, refusal=_refusal(job, blocked))
    if answer is not None:
        run.outage_answer = answer
        run.offer(answer, tenant.policy.reply_deadline)
    own = [written for written in blocked if written.origin in OWN_WORK]
    entries = await tenant.index.entries([written.key for written in own])
    doomed = {
        written.key: entry
        for written, entry in zip(own, entries, strict=True)
        if entry and entry.gone and entry.generation == job.id
    }
    outcome = PENDING
    if doomed:
        deletion = Run(tenant, late_forget(tenant, Cause.BLOCKED, doomed, job.caller, job.route, decision=job.id))
        outcome = await _outcome_in_time(deletion.start(run_forget))
    for written in blocked:
        action = _action(written, outcome)
        decision = about_write(job, job.items[written.item], written, written.judgement, action=action)
        tenant.audit.log(decision)
    await run.finish(lambda _txn: None)
    if answer is not None:
        run.conclude(answer)


async def _outcome_in_time(deletion: Run[ForgetJob]) -> Judgement:
    """If the deletion cannot be stored, or must wait for a lost write, the record's own late work takes it up."""
    deletion.offer(Answer(judgement=PENDING), deletion.tenant.policy.reply_deadline)
    try:
        outcome = (await deletion.answer()).judgement or PENDING
    except Refusal:
        return PENDING
    put_off = any(target.plan is Plan.SKIP and target.awaited for target in deletion.job.targets)
    return PENDING if put_off else outcome


def _action(written: Written, deletion: Judgement) -> str:
    if written.origin is Origin.UPDATED:
        return "contained_in_old_scope"
    if written.origin not in OWN_WORK:
        return "left_alone"
    actions = {Verdict.VERIFIED: "deleted_and_verified", Verdict.PENDING: "hidden_and_being_deleted"}
    return actions.get(deletion.verdict, f"hidden_delete_{deletion.verdict}")


def _refusal(job: WriteJob, blocked: list[Written]) -> Refusal:
    first = blocked[0]
    detail = {
        Origin.UPDATED: "The record was changed, and stays contained in its old scope.",
        Origin.CREATED: "The record is hidden, and is being deleted.",
        Origin.REPLACED: "The record is hidden, and is being deleted.",
    }.get(first.origin, "The record that the vendor named was left alone.")
    if kept := len(job.written) - len(blocked):
        detail += f" The other {kept} of this request's records stay."
    return Refusal(first.judgement.reason or Reason.SCOPE_WIDENED, detail)
