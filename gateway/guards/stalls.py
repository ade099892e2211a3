"""Telling operators why a job of theirs does not get on. The job itself keeps trying."""

import contextlib
import math

from gateway.guards.tenant import Tenant
from gateway.index.stalls import note_stall
from gateway.index.steps import IndexUnavailable

_AT_MOST_EVERY = 1.0


class StallReporter:
    """The failure listener of one run of a job."""

    def __init__(self, tenant: Tenant, job: str) -> None:
        self._tenant, self._job = tenant, job
        self._reported_at = -math.inf

    def __call__(self, cause: str) -> None:
        # In an outage, every call of a batch fails at once.
        if self._tenant.now() >= self._reported_at + _AT_MOST_EVERY:
            self._reported_at = self._tenant.now()
            self._tenant.tasks.spawn(self._store(cause))

    async def _store(self, cause: str) -> None:
        tenant = self._tenant
        # A job that is still stuck has failed again by then.
        keep_for = tenant.policy.proof_deadline + tenant.queue.lease
        with contextlib.suppress(IndexUnavailable):
            await note_stall(tenant.index, self._job, cause, keep_for)
