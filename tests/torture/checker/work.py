"""Law 4: accepted work finishes, or is escalated."""

import math

from tests.torture.checker.reads import has_expired
from tests.torture.checker.testimony import is_escalation, moment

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
    verdicts = [line for line in said.about_op[op.n] if line["event"] != "request_failed"]
    if not any(line.get("verdict") != "pending" or line["event"] == "forget_repeated" for line in verdicts):
        report.add(4, "no-verdict", f"op {op.n}", f"this {op.kind} of {op.name} was pending, and never got a verdict")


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
    lines = (line for line in said.about_key[version.key] if line["event"] != "promotion_blocked")
    if not any(is_escalation(line) and moment(line) > since for line in lines):
        report.add(4, "left-behind", version.key, f"{version.text!r} is {why}, still at the vendor, and not escalated")
