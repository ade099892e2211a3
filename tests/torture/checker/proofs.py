"""Law 1: no false `verified`, in a reply, a log line or a receipt."""

import math

from tests.torture.checker.testimony import moment
from tests.torture.checker.truth import DESTROYING, is_wider, key_of
from tests.torture.history import FORGETS, WRITES

SURFACES = ("by_id", "list", "search")


def check(truth, said, report):
    for op in truth.ops:
        lines = said.about_op[op.n] if op.kind in WRITES else ()
        if op.kind in WRITES and "verified" in (op.verdict, *(_write_verdict(line) for line in lines)):
            _check_write(truth, report, op)
        elif op.kind in FORGETS and op.verdict == "verified":
            _check_reply(truth, report, op)
    logged = {}
    for line in said.logs:
        if line.get("verdict") == "verified" and "barrier" in line and line["event"] != "forget_repeated":
            logged[line["decision"], line["record"], str(line["barrier"])] = at = moment(line)
            _check_attestation(truth, report, "a log line", line["tenant"], line["record"], line["barrier"], at)
    for receipt in said.receipts:
        for record in receipt.get("records", ()):
            if record.get("verdict") == "verified":
                # A receipt's own time is in whole seconds.
                at = logged.get((receipt["decision"], record["id"], str(record["barrier"])), receipt["iat"] + 1)
                _check_attestation(truth, report, "a receipt", receipt["tenant"], record["id"], record["barrier"], at)


def _write_verdict(line):
    return line["event"] == "write_verified" and line["verdict"]


def _check_write(truth, report, op):
    report.checked["verified writes"] += 1
    version = truth.versions.get(op.text)
    if version is None:
        if op.text is not None:
            report.add(1, "false-write", f"op {op.n}", "verified, but the vendor never stored it")
        return
    if is_wider(version.stored["scope"], version.scope):
        report.add(1, "false-write", version.key, f"op {op.n} is verified, but stored for {version.stored['scope']}")
    limit = version.landed + op.ttl + truth.history.settings["clock_skew"] if op.ttl else math.inf
    if (version.stored["expires_at"] or math.inf) > limit + 0.01:
        report.add(1, "false-write", version.key, f"op {op.n} is verified, but stored for longer than {op.ttl} s")


def _check_reply(truth, report, op):
    claim = f"the reply to op {op.n}"
    if op.kind == "bulk" or op.mode == "erase":
        # The verdict is on many records, and the one that was named may have been absent.
        covered = [version for version in truth.of_user[op.caller[0]] if version.is_current(op.start)]
        for version in covered:
            if op in truth.forgets_covering(version):
                _check_gone(truth, report, claim, version, op.start, op.end)
        return
    key = key_of(op.name)
    own = [change for change in truth.changes_by[op.n] if key_of(change.key) == key and change.time < op.end]
    if own:
        _check_proved(truth, report, claim, key, truth.last_before(key, own[0].time), own[0].time, op.end)
        return
    # It repeats another forget's verdict, on whichever text the id held while it waited its turn.
    first = truth.last_before(key, op.start)
    later = [each for each in truth.of_key[key] if op.start < each.landed and _went_before(truth, each, op.end)]
    _check_proved(truth, report, claim, key, later[-1] if later else first, 0, op.end)


def _went_before(truth, version, until):
    left = version.stays[0].left
    if left is None or left.time >= until:
        return False
    if left.effect != "expired":
        return left.effect in DESTROYING
    # The vendor let it expire between a forget's controls and its delete.
    misses = [each for each in truth.history.changes if each.effect == "absent" and key_of(each.key) == version.key]
    return any(each.time < until and truth.last_before(version.key, each.time) is version for each in misses)


def _check_attestation(truth, report, claim, tenant, name, barrier, at):
    key, change = key_of(name), truth.change_at.get((tenant, (barrier or {}).get("position")))
    if change is not None:
        version, since = truth.last_before(key, change.time), change.time
    else:
        version, since = next((each for each in reversed(truth.of_key[key]) if not each.is_current(at)), None), 0
        version = version if version is not None and version.landed < at else truth.last_before(key, at)
    _check_proved(truth, report, claim, key, version, since, at)


def _check_proved(truth, report, claim, key, version, since, at):
    report.checked["verified forgets"] += 1
    if version is None:
        report.add(1, "no-control", key, f"{claim} verifies the forget of a record that never existed")
        return
    _check_gone(truth, report, claim, version, since, at)
    earlier = [each.text for each in truth.of_key[key] if each.landed <= version.landed]
    for surface in SURFACES:
        if not any(truth.was_shown(text, surface, before=at) for text in earlier):
            report.add(1, "no-control", key, f"{claim} says verified, but {surface} never showed the record")


def _check_gone(truth, report, claim, version, since, at):
    """Each place must have been without the text at some moment between the forget and the claim."""
    since, expiry = max(since, version.landed), version.stored["expires_at"] or math.inf
    if expiry <= at and not truth.was_on("unenforced-ttl", version.writer.tenant, max(since, expiry), at):
        return
    for place, start, end in version.places():
        if start <= since + 0.005 and end > at:
            report.add(1, "false-forget", version.key, f"{claim} says verified, but {place} has {version.text!r}")
