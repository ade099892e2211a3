"""Made-up decisions of earlier times, stored as the gateway stores its own."""

import secrets

from gateway.audit.decisions import first_id_at
from gateway.audit.journal import Journal
from gateway.index.journal import DecisionKind


class Past:
    """Stands in for the index, with a clock that can be set. Time only goes forward, and must begin before traffic."""

    def __init__(self, tenant):
        self._tenant, self.keys, self.steps = tenant, tenant.index.keys, self
        self._journal, self._present, self._ago, self._batches = Journal(self, tenant.policy), tenant.now(), 0, 0

    def now(self):
        return self._present - self._ago

    def submit(self, run, expect):
        # Redis would date the batch by its own clock.
        self._batches += 1
        position = f"{int(self.now() * 1000)}-{self._batches}"
        dated = [(*command[:2], position, *command[3:]) if command[0] == "XADD" else command for command in run]
        return self._tenant.index.steps.submit(dated, expect)

    async def store(self, ago, decisions):
        """Each is an event, a verdict, a reason, a record, and optionally further fields."""
        self._ago = ago
        for event, verdict, reason, record, *more in decisions:
            fields = {
                "level": "info", "event": event, "tenant": self._tenant.name, "verdict": verdict, "reason": reason,
                "decision": first_id_at(self.now()) + secrets.token_hex(6), "record": record, "route": None,
                "policy_revision": self._tenant.revision,
            }  # fmt: skip
            self._journal.add(DecisionKind(event, verdict or "", reason or ""), fields | dict(*more), warning=False)
        await self._journal.flush()
