"""Law 4: accepted work finishes, or is escalated."""

import math

from tests.torture.checker.reads import has_expired
from tests.torture.checker.truth import DESTROYING
from tests.torture.history import WRITES

_FAILURES = ("job_crashed", "worker_crashed", "check_crashed", "job_unreadable")


def check(truth, said, report):
    for leftover in truth.history.unfinished:
        report.add(4, "unfinished", leftover, "Redis still has it, long after the last fault")
    for line in said.logs:
        if line["event"] in _FAILURES or line.get("reason") == "internal_error":
            report.add(4, "crash", line["event"], f"{line.get('error')} at {line.get('at')}")
    for op in truth.ops:
        if op.verdict == "pending":
            _check_concluded(truth, said, report, op)
    for version in truth.versions.values():
        _check_removed(truth, said, report, version)


def _check_concluded(truth, said, report, op):
    report.checked["pending replies"] += 1
    # A repeated forget carries the decision of the forget that it repeats, and that is where its client would look.
    if op.decision in said.concluded or any(line["event"] == "forget_repeated" for line in said.about_op[op.n]):
        return
    if op.kind in WRITES and _may_have_died_unlogged(truth.history, op):
        report.accepted["a write's verdict was committed, but its process was killed before logging it"] += 1
    else:
        report.add(4, "no-verdict", f"op {op.n}", f"this {op.kind} of {op.name} was pending, and never got a verdict")


def _may_have_died_unlogged(history, op):
    """A write's verdict is not in the ledger. That its job ended is checked apart, as `unfinished`."""
    kills = [fault for fault in history.faults if fault.name == "kill" and fault.start > op.start]
    if op.decision in history.handed_over:
        return bool(kills)
    patience = op.end + history.settings["proof_deadline"]
    return any(kill.target == str(op.gateway) and kill.start < patience for kill in kills)


def _check_removed(truth, said, report, version):
    end = max(op.end for op in truth.ops[-100:])
    starts = {"forgotten": min((op.start for op in truth.forgets_covering(version)), default=math.inf)}
    if has_expired(truth, version, end - truth.history.settings["proof_deadline"]):
        starts["expired"] = version.earliest_deadline
    if version.writer.kind == "write" and version.writer.verdict == "violated":
        starts["blocked"] = version.writer.start
    why, since = min(starts.items(), key=lambda each: each[1])
    if since == math.inf:
        return
    report.checked["records due for removal"] += 1
    if not version.remains or (version.stays[-1].left and (version.stored["expires_at"] or math.inf) < end):
        return
    # A forget with no reply may have taken it before the acknowledged one, which only repeats that verdict.
    left = version.stays[0].left
    since = min(since, left.time) if left is not None and left.effect in DESTROYING else since
    # That a write was blocked tells nobody that its record could not be removed.
    if not any(each["last"] > since and each["event"] != "promotion_blocked" for each in said.escalated[version.key]):
        report.add(4, "left-behind", version.key, f"{version.text!r} is {why}, still at the vendor, and not escalated")
