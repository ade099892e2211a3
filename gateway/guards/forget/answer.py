"""What the caller of a forget is told."""

from gateway.guards.answers import Answer
from gateway.guards.forget.job import ForgetJob
from gateway.rules.forget.phases import Phase, Result, Sending, Settled
from gateway.rules.forget.results import results_so_far
from gateway.rules.forget.verdicts import Shown
from gateway.rules.records import Mode
from gateway.rules.verdicts import ABSENT, PENDING, Judgement, worst
from gateway.vendors.transports.wire import Reply


def answer_for(job: ForgetJob, state: Phase, reply: Reply | None, receipt: str | None) -> Answer:
    if isinstance(state, Sending):
        return Answer(judgement=PENDING, mode=_mildest({each.method.mode for each in state.fenced}, job))
    results = results_so_far(state)
    judgement = _judgement(job, results) if isinstance(state, Settled) else PENDING
    mode = _mildest({result.method.mode for result in results if result.method is not None}, job)
    answer = Answer(reply, judgement, job.terms.decision, mode, receipt=receipt, other_names=_other_names(results))
    if len(results) == 1:
        answer.tombstone, answer.repeated = results[0].tombstone, results[0].repeated and results[0].accepted is None
        answer.decision = results[0].tombstone if results[0].repeated else answer.decision
    return answer


def _judgement(job: ForgetJob, results: list[Result]) -> Judgement:
    if job.terms.cause.is_late and not any(result.tombstone for result in results):
        # It had to wait, and the records' own late work will take it up.
        return PENDING
    return worst((result.judgement for result in results), default=ABSENT)


def _mildest(modes: set[Mode], job: ForgetJob) -> Mode | None:
    return next((mode for mode in Mode if mode in modes), job.terms.mode)


def _other_names(results: list[Result]) -> tuple[str, ...]:
    spellings = (result.accepted.after.spellings for result in results if result.accepted is not None)
    still_there = (Shown.OTHER_SPELLING, Shown.PRESENT)
    return tuple(name for shown_as in spellings for name, shown in shown_as.items() if shown in still_there)
