"""Getting a forget to the vendor, and saying how the vendor took it."""

import asyncio
from collections.abc import Sequence
from http import HTTPStatus

from gateway.guards.deletes import Sent, send_mutations
from gateway.guards.forget.reads import Reader
from gateway.guards.tasks import pauses
from gateway.index.sweeps import SweepState
from gateway.rules.authority import Authority
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.actions import Mutation
from gateway.rules.forget.evidence import Took, VendorAnswer
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.transports.wire import ConnectionDropped, Reply, VendorError, VendorRefused

REFUSED, UNANSWERED = "refused", "unanswered"
"""What a sweep tells its batches in place of an acknowledgement."""


class Courier:
    """It keeps what the vendor last said, for the caller's reply."""

    def __init__(self, reader: Reader, imitation: Reply | None) -> None:
        self._reader, self._tenant, self._job = reader, reader.tenant, reader.job
        self.reply = imitation
        """The vendor's reply to the caller's own request, or an imitation of it if that was not forwarded."""
        self.failure: Refusal | VendorRefused = Refusal(Reason.OUTCOME_UNKNOWN)

    async def mutate(self, mutations: Sequence[Mutation]) -> list[tuple[Mutation, VendorAnswer]]:
        # Whoever asks for a forget means the record as it may be by then. Nobody has asked for the others.
        latest = self._reader.documents.latest
        unasked = (each.target.key for each in mutations if each.authority is not Authority.REQUEST)
        unchanged = {key: latest[key] for key in unasked if key in latest}
        replies = await send_mutations(self._tenant, mutations, self._reader.caller, unchanged)
        return [
            (mutation, self._answer(self._tenant.profile.kind(mutation.target.kind), reply))
            for mutation, reply in zip(mutations, replies, strict=True)
        ]

    async def forward(self, kind: str, *, is_retry: bool) -> VendorAnswer:
        tenant, job = self._tenant, self._job
        assert job.original is not None
        try:
            reply = await tenant.vendor.forward(job.original.request())
        except VendorError as error:
            return self._answer(tenant.profile.kind(kind), error)
        route = next((route for route in tenant.profile.routes if route.match == job.route), None)
        accepted = reply.ok if route is None else route.accepts(reply)
        # After a try that may have worked, "not found" is not what the caller would have been told.
        if accepted or not is_retry:
            self.reply = reply
        return self._answer(tenant.profile.kind(kind), reply, accepted=accepted)

    async def answer_to_the_bulk_request(self, *, wait: bool) -> VendorAnswer | None:
        """None if there is none yet."""
        state, waits = SweepState(self._tenant.index, self._job.sweep or ""), pauses(0.005, 0.2)
        while (answer := await state.answer()) is None:
            if not wait:
                return None
            await asyncio.sleep(next(waits))
        if answer in (REFUSED, UNANSWERED):
            return VendorAnswer(Took.REFUSED if answer == REFUSED else Took.NO_REPLY)
        return VendorAnswer(Took.ACCEPTED, Acknowledgement.load(answer))

    def _answer(self, kind: Kind, sent: Sent, *, accepted: bool | None = None) -> VendorAnswer:
        """`accepted` is given where the route, and not the status alone, says what a success is."""
        if sent is None:
            return VendorAnswer(Took.REFUSED)
        if isinstance(sent, VendorError):
            self.failure = sent
            return VendorAnswer(_failure(sent))
        took = Took.ACCEPTED if (sent.ok if accepted is None else accepted) else _refusal(sent)
        if took is not Took.ACCEPTED:
            self.failure = VendorRefused(sent)
        if took in (Took.ACCEPTED, Took.NOT_FOUND):
            return VendorAnswer(took, self._tenant.vendor.acknowledgement(kind.forget_barrier, sent))
        return VendorAnswer(took)


def _failure(error: VendorError) -> Took:
    if not error.sent:
        return Took.NOT_SENT
    return (
        Took.CONNECTION_DROPPED if isinstance(error, ConnectionDropped) and error.method == "DELETE" else Took.NO_REPLY
    )


def _refusal(reply: Reply) -> Took:
    if reply.status >= 500:
        return Took.CRASHED if reply.status == HTTPStatus.INTERNAL_SERVER_ERROR else Took.SERVER_ERROR
    if reply.is_outage:
        return Took.RATE_LIMITED
    return Took.NOT_FOUND if reply.status == 404 else Took.REFUSED
