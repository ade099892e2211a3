"""Gateways that each lack one safeguard. All work from outside, so they know nothing of the guards."""

import json

from aiohttp import web
from msgspec.structs import replace

from gateway.audit.logs import log
from gateway.vendors.transports.wire import Reply
from tests.simulation.process import Process


def _is_search(request):
    return request.target.endswith("/search")


class UnguardedSearches(Process):
    async def handle(self, request, directives):
        if not _is_search(request):
            return await super().handle(request, directives)
        reply = await self.send(request, own=False)
        return web.Response(status=reply.status, body=reply.body, headers={"Proxy-Status": ""})


class BlindToStaleSearches(Process):
    """Its own searches leave out what a read by id no longer gives."""

    async def send(self, request, *, own):
        reply = await super().send(request, own=own)
        if not own or not _is_search(request):
            return reply
        stored = {version.n for version in self.world.store.primary()}
        return reply.with_document({"items": [hit for hit in reply.view["body"]["items"] if hit["trace"] in stored]})


class BlindToWidening(Process):
    """Its read-back shows the scope that was asked."""

    async def send(self, request, *, own):
        reply = await super().send(request, own=own)
        note = reply.view.get("body") or {}
        if not own or "trace" not in note:
            return reply
        return reply.with_document(note | self.world.history.versions[note["trace"]].asked_scope)


class DeletesANeighbour(Process):
    async def send(self, request, *, own):
        if request.method == "DELETE":
            body = json.dumps(json.loads(request.body) | {"key": "plum"}).encode()
            await super().send(replace(request, body=body), own=True)
        return await super().send(request, own=own)


class SendsDeletesTwice(Process):
    async def send(self, request, *, own):
        if request.method == "DELETE":
            await super().send(request, own=own)
        return await super().send(request, own=own)


class DeletesWhatNoListShowed(Process):
    """It reads a bulk selector for itself, and deletes by id."""

    async def send(self, request, *, own):
        if request.method == "DELETE" and "?" in request.target:
            for version in self.world.store.primary():
                await super().send(replace(request, target=f"/notes/{version.id}"), own=True)
        return await super().send(request, own=own)


class DropsDueJobs(Process):
    async def evalsha(self, *arguments):
        reply = await super().evalsha(*arguments)
        self.world.redis.DEL(*[key for key in self.world.redis.data if key.endswith(":due")])
        return reply


class LogsBodies(Process):
    async def handle(self, request, directives):
        log.info("request", body=request.body.decode())
        return await super().handle(request, directives)


class _EditsPages(Process):
    async def send(self, request, *, own):
        reply = await super().send(request, own=own)
        return reply if own or not _is_search(request) else reply.with_document(self.edit(reply.view["body"]))


class LosesAHit(_EditsPages):
    def edit(self, page):
        return {"items": page["items"][1:]}


class RepeatsAHit(_EditsPages):
    def edit(self, page):
        return {"items": page["items"][:1] * len(page["items"])}


class CannotReadBack(Process):
    async def send(self, request, *, own):
        return Reply(403) if own and request.method == "GET" else await super().send(request, own=own)


class LosesEscalations(Process):
    async def evalsha(self, *arguments):
        reply = await super().evalsha(*arguments)
        self.world.redis.DEL(*[key for key in self.world.redis.data if "escalation" in key])
        return reply


class IgnoresItsPreset(Process):
    def configured(self, shape, options):
        return super().configured(shape, options - {"strict", "observe"})


class TakesItselfForExclusive(Process):
    def configured(self, shape, options):
        return super().configured(shape, options | {"exclusive"})


class IgnoresExclusive(Process):
    def configured(self, shape, options):
        return super().configured(shape, options - {"exclusive"})


class AlwaysStrict(Process):
    def configured(self, shape, options):
        return super().configured(shape, options | {"strict"})


class _EditsProfile(Process):
    def configured(self, shape, options):
        return super().configured(type("Edited", (shape,), {"adjust": self.edit}), options)


class BlindToReferences(_EditsProfile):
    @staticmethod
    def edit(profile):
        del profile["kinds"]["memory"]["record"]["references"]


class NeverRenews(_EditsProfile):
    @staticmethod
    def edit(profile):
        profile["kinds"]["item"]["sliding_ttl"] = False


class KeepsTheVendorsOffsets(_EditsProfile):
    @staticmethod
    def edit(profile):
        for route in profile["routes"]:
            route.pop("pager", None)


class AlwaysRenews(_EditsProfile):
    @staticmethod
    def edit(profile):
        for route in profile["routes"]:
            route |= {"renews": "`true`"} if "renews" in route else {}


class AlwaysCascades(Process):
    def configured(self, shape, options):
        return super().configured(shape, options | {"cascade"})
