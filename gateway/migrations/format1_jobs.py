"""Jobs that format 1 left in flight. What each knew of its records is entered in the index.

Format 1 kept in its jobs, and in the `landings` hash, much of what is now in a record's versions.
"""

import msgspec

from gateway.audit.decisions import Decision
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.index.transaction import IN_FLIGHT, Transaction
from gateway.migrations.format1_entries import Json, landings_key, upgraded_entry
from gateway.migrations.format2_jobs import Forget, Record
from gateway.rules.items import Written
from gateway.rules.lifecycle import FORGOTTEN
from gateway.rules.records import Copy, Edge, Entry, Intent, Progress, Version, unique
from gateway.rules.scope import Placement
from gateway.rules.text import is_marker
from gateway.rules.verdicts import Reason, unverified

_JOB = ("type", "id", "started", "caller", "route", "held", "crashes")


def write_job(txn: Transaction, old: Json) -> WriteJob:
    job = WriteJob.load(msgspec.json.encode(_write(old)))
    for number, item in enumerate(job.items):
        txn.put_intent(f"id:{item.key}", job.name_of(number), None)
    befores = {each["key"]: each.get("before") for each in old.get("written", [])}
    for written in job.written if job.phase == "checking" else ():
        update = old["items"][written.item].get("update", {})
        _catch_up_write(txn, job, written, update.get("before") or befores.get(written.key))
    return job


def forget_in_format_2(txn: Transaction, tenant: Tenant, old: Json) -> Forget:
    job = Forget.load(msgspec.json.encode(_forget(old)))
    if job.phase not in ("sending", "checking"):
        return job
    for record, before in zip(job.targets, old["targets"], strict=True):
        _catch_up_target(txn, tenant, record, before)
    terms = job.terms
    if old.get("container") and (job.phase == "sending" or terms.get("doubt")):
        judgement = unverified(Reason(terms.get("doubt") or Reason.OUTCOME_UNKNOWN))
        details = {"actor": terms.get("actor", "memwarden"), "scope": terms.get("within", {})}
        decision = Decision("forget_unverified", terms["decision"], judgement, None, job.route, details)
        tenant.audit.stage(txn, msgspec.structs.replace(decision, escalate=True, in_ledger=True))
    return job


def _only(source: Json, *names: str) -> Json:
    return {name: source[name] for name in names if name in source}


# The jobs' own fields


def _write(old: Json) -> Json:
    job = _only(old, *_JOB, "kind", "actor", "reaffirm", "mark", "acknowledged", "stored_nothing", "failed")
    written = old.get("written", [])
    if not written and not old.get("acknowledged"):
        named = ((number, item) for number, item in enumerate(old["items"]) if "key" in item)
        written = [
            {"item": number, **_only(item, "id", "key"), "origin": "updated" if "update" in item else "unknown"}
            for number, item in named
        ]
    return job | {
        "items": [_item(item) for item in old["items"]],
        "written": [_written(each, old) for each in written],
        "phase": "compensating" if old.get("phase") == "compensating" else "checking",
        "ruled_out": old.get("twins", []),
        "queued": IN_FLIGHT + old["id"] in old.get("landings", []),
    }


def _item(old: Json) -> Json:
    item = _only(old, "asked", "id", "key", "content", "type", "aliases", "references", "pins", "sensitive", "extracts")
    item |= _only(old, "fingerprint", "may_drop", "intent")
    if "update" in old:
        item["update"] = _only(old["update"], "level", "states_scope", "states_ttl", "ttl", "header_ttl", "edge_types")
    return item


def _written(old: Json, job: Json) -> Json:
    item, stored = job["items"][old["item"]], old.get("prints", [])
    written = _only(old, "item", "id", "key", "origin") | _only(job, "mark")
    if job.get("phase") == "compensating":
        written |= _only(old, "judgement", "resolved", "probe")
    return written | {
        "fingerprints": unique([item.get("fingerprint")], stored),
        "text_unknown": not stored and (item.get("extracts", False) or "content" not in item),
        # A record that was entered has its version under the job's own id.
        "version": job["id"] if old.get("bound") else None,
    }


def _forget(old: Json) -> Json:
    job, phase = _only(old, *_JOB, "terms", "original", "sweep", "follow"), old.get("phase", "reading")
    if phase == "sending" and old["terms"]["cause"] not in ("request", "operator"):
        # Nobody has asked for it, so what it may delete is decided anew.
        phase = "resuming"
    if old.get("container") and phase != "reading":
        # Its request is never sent again, so its records are forgotten one by one.
        del job["original"]
    job["terms"] = old["terms"] | (_only(old["targets"][0], "written_by") if old["targets"] else {})
    return job | {"targets": [_target(each, phase, old) for each in old["targets"]], "phase": phase}


def _target(old: Json, phase: str, job: Json) -> Json:
    source = "indexed" if old.get("only_as_indexed") else "selected" if old.get("canonical") else "named"
    target = _only(old, "id", "key", "kind", "labels") | {"source": source}
    if job["terms"]["cause"] != "expiry":
        target["after_job"] = old.get("generation")
    if phase not in ("sending", "checking"):
        return target
    control = old.get("control", {})
    target |= _only(old, "plan", "mode", "at_vendor", "tombstone", "earlier", "mark", "sent", "hidden", "judgement")
    return (
        target
        | _only(control, "missed", "trouble", "placement")
        | {
            "controls": control.get("surfaces", []),
            "texts": unique([control.get("content")], control.get("later", [])),
            "doomed": [old["id"]] if phase == "sending" and "mark" not in old else [],
            "unanswered": old.get("doubtful", False),
        }
    )


def sweep_in_format_2(old: Json) -> Json:
    job = _only(old, *_JOB, "kind", "scope", "follow", "escalated", "phase")
    terms = old["terms"] | ({"written_by": old["started"]} if "scope" in old else {})
    return job | {"terms": terms, "roots": [_target(root, "reading", old) for root in old.get("roots", [])]}


# What they knew of their records


async def take_over_landings(tenant: Tenant) -> None:
    """Each write that may still land becomes a version in doubt, before a job that must wait for it goes on."""
    name = landings_key(tenant.index.keys)

    def take_over(txn: Transaction, key: str) -> None:
        if (text := txn.get("HGET", name, key)) is not None:
            newest = msgspec.json.decode(text)
            for landing in reversed([newest, *newest.get("earlier", [])]):
                if landing["until"] > txn.now:
                    _enter_landing(txn, tenant, key, landing)
            txn.set_field(name, key, None)

    for key in (await tenant.index.steps.read(("HKEYS", name)))[0]:
        await tenant.index.transact(lambda txn, key=key: take_over(txn, key))  # type: ignore[misc]


def _enter_landing(txn: Transaction, tenant: Tenant, key: str, landing: Json) -> None:
    until, placement = landing["until"], msgspec.convert(landing["placement"], Placement)
    since = landing.get("replaces_since", until - tenant.policy.proof_deadline)
    if key.startswith(IN_FLIGHT):
        return txn.put_queued(landing["job"], Intent(since=since, placement=placement, deadline=until))
    entry, texts = txn.entry(key) or Entry(id=key, kind=tenant.profile.kind_of(key).name), landing.get("fingerprint")
    if (version := entry.version_of(landing["job"])) is None:
        version = Version(write=landing["job"], since=since, progress=Progress.IN_DOUBT, placement=placement)
        version.fingerprints, version.text_unknown = unique([texts]), texts is None
        version.contained, version.condemned = True, _is_forgotten_since(entry, since)
        version.inherits = None if "replaces_since" in landing else ("scope", "ttl")
        entry.versions.append(version)
    version.lands_until = until
    txn.put_entry(key, entry)
    return None


def _is_forgotten_since(entry: Entry, moment: float) -> bool:
    return entry.tombstone is not None and entry.tombstone.state in FORGOTTEN and entry.tombstone.at > moment


def _catch_up_write(txn: Transaction, job: WriteJob, written: Written, before: Json | None) -> None:
    """Its version is yet to be proved, and stands after the one that it replaced or updated."""
    txn.wait_for_others(written.key, job.id)
    entry = txn.entry(written.key) or Entry(id=written.id, kind=job.kind)
    own = entry.version_of(job.id)
    if own is not None or _is_forgotten_since(entry, job.started):
        written.version = job.id
    if own is not None and own.applied:
        # Only the job has the time of the vendor's answer.
        own.progress, own.acknowledgement = Progress.ACKNOWLEDGED, written.acknowledgement or own.acknowledgement
    base = msgspec.convert(upgraded_entry(before), Entry).current if before else None
    if base is not None and not base.condemned and not entry.gone and entry.current is own:
        entry.versions.insert(sum(each.condemned for each in entry.versions), base)
    if entry.versions:
        txn.put_entry(written.key, entry)


def _is_only_awaited(version: Version, awaited: set[str]) -> bool:
    return version.applied and version.condemned and bool(version.fingerprints) and {*version.fingerprints} <= awaited


def _catch_up_target(txn: Transaction, tenant: Tenant, record: Record, old: Json) -> None:
    """The reads before the forget cannot be made again, since its mutation may have been applied."""
    target, control, spellings = record.target, old.get("control", {}), old.get("spellings", [])
    own_id = next((name for name in spellings if tenant.profile.key_of(name) == target.key), target.id)
    entry = record.entry = txn.entry(target.key) or Entry(id=own_id, kind=target.kind)
    entry.spellings = tuple(name for name in unique(entry.spellings, spellings, [target.id]) if name != entry.id)
    if record.hidden and record.missed:
        # Its tombstone lists the texts of the writes that it waits for, as if they had been stored.
        awaited = set(unique(*(each.fingerprints for each in entry.versions if not each.applied)))
        entry.versions = [each for each in entry.versions if not _is_only_awaited(each, awaited)]
        txn.put_entry(target.key, entry)
    if record.hidden or record.plan != "forget" or "content" not in control or is_marker(control["content"]):
        return
    placement, shown, current = record.placement or entry.placement, control["prints"][0], entry.current
    if current is None or shown not in current.fingerprints:
        entry.versions.append(current := Version(since=txn.now, placement=placement))
    current.fingerprints = unique(current.fingerprints, control["prints"])
    entry.type = control.get("type", entry.type)
    entry.references = tuple(dict.fromkeys((*entry.references, *map(Edge._make, control.get("references", [])))))
    if "document" in control and not current.condemned and tenant.profile.kind(target.kind).restore is not None:
        record.copy = Copy(
            document=control["document"],
            placement=current.placement if current.contained else placement,
            deadline=current.deadline,
            vendor_deadline=control.get("expires", current.vendor_deadline),
        )
