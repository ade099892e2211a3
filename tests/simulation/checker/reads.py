"""Law 3: what has been forgotten or has expired is not served. Nor is a record outside the scope that was asked."""

from tests.simulation.checker import allowances
from tests.simulation.checker.facts import Finding, original


def _served(facts):
    return ((read, version) for read in facts.reads for version in read.served)


def served_after_the_end(facts):
    forgotten = {}
    for op, ended in facts.must_forget.items():
        for version in ended if facts.is_acknowledged(op) else ():
            forgotten.setdefault(version, op)
    for read, version in _served(facts):
        if version.how == "marker":
            yield Finding("law3-marker-served", read.end, f"#{read.n} was served {version}")
        elif _is_allowed(facts, version, forgotten.get(version), read):
            continue
        elif (op := forgotten.get(version)) and op.end < read.start and not _is_restored(facts, read, version):
            what = version.how if version.source else "older-text" if version.ended < op.start else "forgotten"
            yield Finding(
                f"law3-{what}-served", read.end, f"#{read.n} was served {version}, which #{op.n} had forgotten"
            )
        elif facts.latest_deadline(version) < read.start and original(version).ended > read.start:
            what = "merge" if version.how == "merged" else "expired"
            yield Finding(f"law3-{what}-served", read.end, f"#{read.n} was served {version} after its TTL had run out")


def _is_allowed(facts, version, forget, read):
    if allowances.same_as_a_live_version(facts, version, read.end):
        return True
    if forget is None or forget.start > read.end:
        return allowances.not_yet_named(facts, version, read.start) or allowances.merge_of_an_unknown_item(
            facts, version
        )
    unchecked = facts.busy_until(forget) > read.start or forget.verdict == "unverified"
    return allowances.claimed_by_a_duplicate(facts, version, forget, read.end) or (
        unchecked and allowances.same_piece_as_another_record(facts, version, read.end)
    )


def _is_restored(facts, read, version):
    return any(
        op.kind == "restore" and op.start < read.end and facts.touches(op, version.id) and op.status != 422
        for op in facts.ops
    )


def served_too_widely(facts):
    for read, version in _served(facts):
        written = facts.since_written(original(version))[-1]
        reader = facts.shape.reader(read)
        if written.op.around or facts.shape.may_see(reader, version.asked_scope) or version is not written:
            continue
        if allowances.lost_for_good(facts, version, read.end):
            continue
        if not any(each.text == version.text and not each.widened for each in facts.same_id(version)):
            message = f"#{read.n} was served {version}, which #{written.op.n} wrote for {version.asked_scope}"
            yield Finding("promotion-served", read.end, message)
