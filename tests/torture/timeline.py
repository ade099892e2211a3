"""Everything that happened to one id, in order: the way from a finding to its cause."""

from tests.torture.checker.testimony import moment
from tests.torture.checker.truth import key_of
from tests.torture.history import READS


def timeline(history, key):
    keyed = [change for change in history.changes if key_of(change.key) == key]
    texts = {record["content"] for change in keyed for record in change.records.values() if record}
    acting = {change.by for change in keyed}
    ops = [
        op
        for op in history.ops
        if op.n in acting or key in (key_of(op.name or ""), *op.refs) or texts.intersection(op.served)
    ]
    if not ops:
        return []
    events = [(op.start, _about_op(op, texts)) for op in ops if op.kind not in READS or op.served or op.final]
    events += [(change.time, _about_change(change)) for change in keyed]
    events += [(moment(line), _about_line(line)) for line in history.logs if _concerns(line, key, ops)]
    last = max(at for at, _ in events)
    others = set(history.ledgers) - {ops[0].tenant}
    for fault in history.faults:
        if fault.end > ops[0].start and fault.start < last and fault.target.removesuffix("-link") not in others:
            events.append((fault.start, f"fault   {fault.name} on {fault.target} for {fault.end - fault.start:.2f} s"))
    return [f"{at - history.ops[0].start:8.3f} {text}" for at, text in sorted(events)]


def _concerns(line, key, ops):
    unnamed = not line.get("record") and line.get("actor") in {f"op-{op.n}" for op in ops}
    return line["event"] != "read_filtered" and (unnamed or key_of(line.get("record") or "") == key)


def _words(*parts):
    return " ".join(str(part) for part in parts if part)


def _about_op(op, texts):
    asked = _words(op.kind, op.name, op.scope, op.ttl and f"ttl={op.ttl}", op.refs, op.mode, "/".join(op.caller))
    reply = _words(op.status or "no reply", op.verdict, op.reason, op.forgot, sorted(texts.intersection(op.served)))
    return f"client  op {op.n} via {op.gateway}: {asked} -> after {op.end - op.start:.3f} s {reply}"


def _about_change(change):
    stored = [
        _words(record["content"], record["scope"], record["aliases"]) for record in change.records.values() if record
    ]
    lag = change.replicated and f"(replica +{change.replicated - change.time:.2f} s)"
    by = change.by is not None and f"for op {change.by}"
    return _words(f"vendor  #{change.seq}", change.action, change.key, change.effect, by, *stored, lag)


def _about_line(line):
    fields = (line.get(name) for name in ("event", "verdict", "reason", "cause", "origin", "action", "actor"))
    return _words("log    ", *fields, (line.get("barrier") or {}).get("position"))
