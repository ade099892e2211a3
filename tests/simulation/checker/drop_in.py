"""The drop-in promise: live records are served, lists page to their end, and an honest vendor causes no trouble."""

from collections import Counter
from math import inf

from tests.simulation.checker import allowances, presets, references
from tests.simulation.checker.facts import Finding, acknowledged, original
from tests.simulation.history import COMMANDS, FORGETS, WRITES

_MUTATIONS = (*WRITES, *FORGETS, "restore", "drain")


def _is_proved(facts, version, at):
    verdicts = [line.fields.get("verdict") for line in facts.lines[version.op.decision] if line.at < at]
    return acknowledged(version) and "unverified" not in verdicts and {"verified", "enforced"} & set(verdicts)


def _must_be_served(facts, read, version):
    first = original(version)
    return (
        version.how != "marker"
        and first.ended > read.end
        and (first.op.around or _is_proved(facts, first, read.start))
        and not facts.contested(read, version.id, read.end)
        and not facts.may_have_ended(version, read.end)
        and not allowances.same_as_an_ended_version(facts, version, read.end)
        and not allowances.looks_like_a_copy(facts, version, read.end)
        and not allowances.same_as_another_spelling(facts, version, read.end)
        and not allowances.identical_under_a_running_ttl(facts, version, read.end)
        and not _passes_for_an_unproved_write(facts, first, read.start)
        and not _shares_a_piece_with_an_ended_record(facts, version, read.end)
    )


def _passes_for_an_unproved_write(facts, version, at):
    """It has the id and text of the last write through the gateway, which is contained."""
    earlier = [each for each in facts.same_id(version) if each.n < version.n and not each.op.around]
    return version.op.around and any(
        each.text == version.text and not _is_proved(facts, each, at) for each in earlier[-1:]
    )


def _shares_a_piece_with_an_ended_record(facts, version, at):
    ended = (each for each in facts.versions if each.text == version.text and facts.may_have_ended(each, at))
    return allowances.same_piece_as_another_record(facts, version, at) and any(ended)


def hidden_records(facts):
    for read in facts.reads + [op for op in facts.ops if op.kind == "get" and op.status == 404]:
        if facts.shape.pages_by_offset and len(read.asked) > 1 and _changes_during(facts, read):
            # A record that ends after it was served moves the later pages, as it does at the vendor.
            continue
        shown = [version for call in read.calls if not call.own for version in call.shown]
        for version in shown if read.kind != "history" else ():
            served = any((each.id, each.text) == (version.id, version.text) for each in read.served)
            if not served and _must_be_served(facts, read, version):
                if allowances.not_shown_to_be_newer(facts, read, version):
                    continue
                what = "bystander" if version.op.around else "live-record"
                yield Finding(f"{what}-hidden", read.end, f"#{read.n} was not served {version}, which is live")
                break


def _had_ended(facts, version, read):
    """The client could not have been served it, so its removal at the vendor must not move the client's pages."""
    forgets = (op for op, ended in facts.must_forget.items() if version in ended and op.succeeded)
    return facts.latest_deadline(version) < read.start or any(op.end < read.start for op in forgets)


def _changes_during(facts, read):
    """Whether the list that the client should see may have changed between its pages."""

    def during(*moments):
        return any(at and read.start - facts.lag <= at <= read.end for at in moments)

    for version in facts.history.versions:
        # A write takes effect for readers at any time up to its reply.
        if during(version.applied, version.expires, not version.op.around and version.op.end):
            return True
        if facts.shape.pages_by_offset and _had_ended(facts, version, read):
            continue
        there = version.applied < read.end and version.ended > read.start
        may_go = there and facts.shape.pages_by_offset and facts.may_have_ended(version, read.end)
        if may_go or during(version.ended):
            return True
    return False


def paging(facts):
    """Where the vendor's own pages were sound, and nothing changed meanwhile but deletes of hidden records."""
    for read in (
        facts.reads if not facts.faults & {"capped_list", "cursor_slips", "stale_index", "resurrection"} else ()
    ):
        if read.kind != "list" or _changes_during(facts, read):
            continue
        for version, times in Counter(read.served).items():
            if times > 1:
                yield Finding("paged-twice", read.end, f"#{read.n} was served {version} on {times} pages")
        for version in facts.current(read.start):
            listed = facts.shape.selects(read, version) and facts.shape.may_touch(read, version) and not version.source
            if listed and version not in read.served and _must_be_served(facts, read, version):
                yield Finding("page-skipped", read.end, f"#{read.n} paged to the end without {version}")


def _is_quiet(facts, op):
    """No other mutation overlapped it, no TTL ran out meanwhile, and nothing has looked like a resurrection."""
    until = facts.busy_until(op)
    others = [other for other in facts.history.ops if other is not op and other.kind in _MUTATIONS]
    there = [each for each in facts.versions if min(each.ended, each.expires or inf) + 1 > op.start]
    ran_out = any(facts.earliest_deadline(each) < until for each in there)
    mistaken = any(
        each.op.around and allowances.same_as_an_ended_version(facts, each, until) for each in facts.versions
    )
    return not (ran_out or mistaken) and not any(
        each.start < until and facts.busy_until(each) > op.start for each in others
    )


def _is_by_design(facts, op):
    """A command may lack a copy or the rights; and a merge into a record that lasts longer is a promotion."""
    if references.may_be_refused(facts, op) or presets.may_be_refused(facts, op):
        return True
    if op.reason in ("record_busy", "write_never_seen") and _waited_for_a_queue(facts, op):
        return True
    if op.kind == "write" and op.verdict == "violated" and _was_overwritten_unseen(facts, op):
        return True
    if op.kind == "update" and op.verdict == "violated":
        made = (each for each in facts.versions if each.op is op)
        return any(allowances.same_as_an_ended_version(facts, each, facts.history.end) for each in made)
    excuses = ("not_restorable", "check_denied", "legal_hold", "nothing_selected")
    return _was_absorbed(facts, op) or (op.kind in COMMANDS and op.reason in excuses)


def _was_overwritten_unseen(facts, op):
    later = (each for each in facts.versions if each.previous is not None and each.previous.op is op)
    return any(allowances.taken_for_a_write_in_progress(facts, each) for each in later)


def _waited_for_a_queue(facts, op):
    """A forget cannot hide what the vendor has only queued, so it waits; and so does whatever waits for that forget."""
    queued = (each for each in facts.ops if each.kind == "write" and each.verdict == "pending" and each.start < op.end)
    return any(facts.busy_until(each) > op.start for each in queued)


def _repeats_a_doubt(facts, op):
    """Forgetting again gives the verdict of the first forget, which a race may have left unproved."""
    earlier = [other for other in facts.forgets if op in facts.forgets and other.start < op.start]
    lines = [(other, line) for other in earlier for line in facts.lines[other.decision] if other.decision]
    unproved = {other for other, line in lines if line.fields.get("verdict") == "unverified" and line.at < op.start}
    return any(facts.may_forget(op, v) and facts.may_forget(other, v) for other in unproved for v in facts.versions)


def needless_trouble(facts):
    if facts.faults:
        return
    expected = False
    for op in facts.ops:
        until = facts.busy_until(op)
        lines = [line.fields for line in facts.lines[op.decision] if op.decision and op.start <= line.at <= until]
        doubts = [line for line in lines if line.get("verdict") in ("unverified", "violated")]
        # Under `strict`, what would be a doubt is a refusal.
        refused = op.refused and not ("strict" in facts.options and op.verdict in ("unverified", "pending", "partial"))
        # An erasure has only its caller's rights.
        expected = expected or any(line.get("reason") == "derived_remains" for line in lines)
        if not doubts and not refused:
            continue
        if _is_by_design(facts, op) or (not refused and (_repeats_a_doubt(facts, op) or not _is_quiet(facts, op))):
            expected = expected or op.reason != "not_restorable"
        elif op.refused:
            yield Finding("needless-refusal", op.end, f"#{op.n} was refused as {op.reason}")
        else:
            message = f"#{op.n} ended {doubts[0]['verdict']} {doubts[0].get('reason') or op.reason}"
            yield Finding("needless-doubt", op.end, message)
    yield from _needless_escalations(facts, expected)


def _was_absorbed(facts, op):
    made = [version for version in facts.versions if version.op is op and version.how in ("created", "replaced")]
    return op.kind == "write" and len(made) < len(op.items)


def _needless_escalations(facts, expected):
    adopted = min((op.start for op in facts.ops if op.calls), default=inf)
    went_around = any(op.around and facts.busy_until(op) > adopted for op in facts.history.ops)
    for escalation in facts.history.escalations:
        lines = [
            line for line in facts.lines[escalation["decision"]] if line.fields.get("reason") == escalation["reason"]
        ]
        at, about = lines[0].at if lines else 0, f"{escalation['reason']} about {escalation['record']}"
        if escalation["reason"] in ("legal_hold", "derived_remains") and any(op.kind == "hold" for op in facts.ops):
            continue
        if _may_be_for_a_sliding_ttl(facts, escalation):
            continue
        if escalation["reason"] != "reanimation":
            if not (expected or went_around) and all(op.overlap is None for op in facts.history.ops):
                yield Finding("needless-escalation", at, f"an honest vendor led to the escalation {about}")
        elif _is_saved_again(facts, escalation):
            yield Finding("resave-escalated", at, f"saving a value again at its own address was escalated: {about}")


def _may_be_for_a_sliding_ttl(facts, escalation):
    """A record that a deadline has hidden, and may not delete, is left to an operator."""
    if facts.deadline_deletes or escalation["reason"] == "reanimation":
        return False
    named = (each for each in facts.versions if each.id.endswith(str(escalation["record"])))
    return any(facts.earliest_deadline(each) < min(each.ended, facts.history.end) for each in named)


def _is_saved_again(facts, escalation):
    """The writer has had this text forgotten under this very id, and under no other."""
    for version in (each for each in facts.versions if each.op.decision == escalation["decision"]):
        alike = [
            each for each in facts.versions if each.text == version.text and each.who["user"] == version.who["user"]
        ]
        forgets = [op for op in facts.forgets if op.start < version.op.end]
        forgotten = [each for each in alike if any(facts.may_forget(op, each) for op in forgets)]
        is_own = all((each.id, each.who) == (version.id, version.who) for each in forgotten)
        return version.op.kind == "write" and bool(facts.shape.names and forgotten) and is_own
    return False
