"""Where a tenant's decisions go: the log, the metrics, the journal, the ledger, and the escalations."""

import hashlib
from collections.abc import Mapping
from typing import Any

import msgspec

from gateway.audit import metrics
from gateway.audit.decisions import Decision, timestamp
from gateway.audit.journal import Journal
from gateway.audit.keys import Keyring
from gateway.audit.logs import crash, log, write_line
from gateway.index.escalations import WEBHOOK_JOB, Escalations
from gateway.index.journal import DecisionKind
from gateway.index.store import Index
from gateway.index.trail import Trail
from gateway.index.transaction import Transaction
from gateway.policy.tenant import Policy


class Auditor:
    def __init__(self, policy: Policy, revision: str, index: Index, keyring: Keyring) -> None:
        self._policy = policy
        self._revision = revision
        self._index = index
        self._keyring = keyring
        self._about_policy: dict[str, Any] = {"policy_revision": revision}
        if policy.mode == "observe":
            self._about_policy["observing"] = True
        self.trail = Trail(index)
        self.escalations = Escalations(index)
        self.journal = Journal(index, policy)

    def log(self, decision: Decision) -> None:
        """For a decision that changes nothing in the index."""
        try:
            self._note(decision)
        except Exception as error:
            log.error("task_crashed", tenant=self._policy.tenant, decision=decision.id, **crash(error))

    def _note(self, decision: Decision) -> None:
        tenant, event, warning = self._policy.tenant, decision.event, decision.warning or decision.escalate
        level = "warning" if warning else "info"
        fields = {"level": level, "event": event, "tenant": tenant, **decision.fields(), **self._about_policy}
        kind = DecisionKind(event, fields["verdict"] or "", fields["reason"] or "")
        metrics.decisions(tenant, self._policy.mode, *kind).inc()
        # A route outside the profile must cost no trip to Redis.
        if event != "route_unmatched" or warning:
            self.journal.add(kind, fields, warning=warning)
        write_line(fields)

    def stage(self, txn: Transaction, decision: Decision) -> None:
        """Record a decision in the same atomic step as the change that it made."""
        self.stage_quietly(txn, decision)
        txn.after(lambda: self.log(decision))

    def stage_quietly(self, txn: Transaction, decision: Decision) -> None:
        if decision.in_ledger:
            self.append(txn, decision.event, decision.fields())
        if decision.escalate:
            self._escalate(txn, decision)

    async def record(self, decision: Decision) -> None:
        await self._index.transact(lambda txn: self.stage(txn, decision))

    def append(self, txn: Transaction, event: str, fields: Mapping[str, Any]) -> None:
        entry = {"time": timestamp(txn.now), "event": event, **fields, "policy_revision": self._revision}
        self.trail.append(txn, msgspec.json.encode(entry).decode())

    def sign(self, kind: str, now: float, claims: Mapping[str, Any]) -> str:
        return self._keyring.sign(kind, {"iss": "memwarden", "iat": int(now), "tenant": self._policy.tenant, **claims})

    def issue_receipt(self, txn: Transaction, decision: str, claims: Mapping[str, Any]) -> str:
        receipt = self.sign("receipt", txn.now, {"decision": decision, "policy_revision": self._revision, **claims})
        self.trail.put_receipt(txn, decision, receipt, txn.now + self._policy.forgets.retention + 60)
        return receipt

    def _escalate(self, txn: Transaction, decision: Decision) -> None:
        fields = decision.fields()
        latest = {name: fields[name] or "" for name in ("decision", "verdict", "reason", "record", "route")}
        escalation = hashlib.sha256(f"{latest['reason']} {latest['route']}".encode()).hexdigest()[:12]
        self.escalations.open(txn, escalation, {**latest, "event": decision.event})
        txn.after(metrics.escalations(self._policy.tenant, latest["reason"]).inc)
        if self._policy.webhook is not None:
            job = msgspec.json.encode({"type": "webhook", "id": WEBHOOK_JOB, "started": txn.now}).decode()
            self.escalations.announce(txn, escalation, self._keyring.seal(job, f"{self._policy.tenant} {WEBHOOK_JOB}"))
