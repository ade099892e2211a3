"""Law 1: no false `verified`."""

from tests.simulation.checker.facts import Finding, names_of
from tests.simulation.history import BULK_FORGETS, WRITES


def _is_about(facts, line, version):
    return line.fields.get("record") is None or facts.is_about(line, version)


def _names_it(facts, line, op, version):
    """By the name that the caller gave, or by an alias. A derived record has a line of its own."""
    is_derived = any(each.refers for each in facts.versions if each.id == version.id)
    names = names_of(version) | (set() if is_derived else {op.name or ""})
    fold = str.lower if facts.shape.folds else str
    return op.kind not in BULK_FORGETS and fold(str(line.fields.get("record"))) in map(fold, names)


def _claims(facts, op, verdicts):
    lines = [line for line in facts.lines[op.decision] if op.decision and line.fields.get("to", op.n) == op.n]
    return [line for line in lines if line.fields.get("verdict") in verdicts]


def _write_claims(facts, op):
    """The delete of a blocked or expired record may be logged under the decision of its write."""
    lines = _claims(facts, op, ["verified", "enforced"])
    return [line for line in lines if line.fields["event"] in ("reply", "write_verified")]


def false_forgets(facts):
    for op, ended in facts.must_forget.items():
        left = [
            (line, version)
            for line in _claims(facts, op, ["verified"])
            for version in ended
            if version in line.retrievable
            if _is_about(facts, line, version)
            or ((op.name or facts.shape.folds) and _names_it(facts, line, op, version))
            if version.resurrected > line.at
        ]
        for line, version in left[:1]:
            what = version.how if version.source else "record" if op.kind not in BULK_FORGETS else "bulk"
            yield Finding(f"law1-{what}-left", line.at, f"#{op.n} is verified, and the vendor still gives {version}")


def false_writes(facts):
    for version in facts.versions:
        op = version.op
        if op.kind not in WRITES or op.around or version.source or version.how not in ("created", "replaced"):
            continue
        for line in _write_claims(facts, op):
            if not (_is_about(facts, line, version) and version.applied < line.at < version.ended):
                continue
            unheld = version.ttl is not None and version.expires is None and line.fields["verdict"] == "verified"
            if version.widened or unheld:
                lost = "in a wider scope" if version.widened else "with no expiry"
                message = f"#{op.n} is {line.fields['verdict']}, and the vendor holds {version} {lost}"
                yield Finding("law1-promotion-passed", line.at, message)
                break
    for call, kept, text in facts.history.dropped:
        op = call.op
        for line in _write_claims(facts, op)[:1]:
            if kept.text != text and not facts.contested(op, kept.id, line.at) and kept.ended > line.at:
                message = f"#{op.n} is {line.fields['verdict']}, and the vendor kept {kept} in place of {text!r}"
                yield Finding("law1-overwrite-dropped", line.at, message)
