"""Where a tenant's decisions go: the log, the ledger, and the escalations."""

import hashlib
from collections.abc import Mapping
from typing import Any

import orjson

from gateway.audit.decisions import Decision, timestamp
from gateway.audit.keys import Keyring
from gateway.audit.logs import log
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

    def log(self, decision: Decision) -> None:
        """For a decision that changes nothing in the index."""
        write = log.warning if decision.warning or decision.escalate else log.info
        write(decision.event, tenant=self._policy.tenant, **decision.fields(), **self._about_policy)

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
        self.trail.append(txn, orjson.dumps(entry).decode())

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
        self.trail.escalate(txn, escalation, {**latest, "event": decision.event})
