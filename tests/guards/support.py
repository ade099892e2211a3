"""What the guards' tests share."""

import asyncio
import time

import jwt
from aiohttp import web

from tests.support.clients import API_KEY
from tests.support.waiting import until

LOST = {"X-Lost": "1"}
NO_EXACT_BARRIER = {"upstream": {"replication_bound": 0.1}, "proof_deadline": 3}
SERVICE = {"upstream": {"service_credential": {"Authorization": f"Bearer {API_KEY}"}}}


def failing(method, path, status=500, times=1):
    """Answers for the vendor, which never sees the request."""
    left = [times]

    def meddle(request, _forward):
        if (request.method, request.path) != (method, path) or not left[0]:
            return None
        left[0] -= 1
        return web.Response(status=status)

    return meddle


async def until_surely_older(sim, record_id):
    """The vendor's times then show that the record is from before any failure that follows."""
    await until(lambda: time.time() > sim.truth()[record_id]["created_at"] + 1)


def lose_the_reply_and_the_reads(looking, before_the_loss=None):
    """The write lands, and until `looking` is set the gateway's search for it gets no answer."""

    async def meddle(request, forward):
        if request.method == "POST" and request.path == "/v1/memories":
            await forward()
            if before_the_loss is not None:
                await before_the_loss()
            return web.Response(status=504)
        return web.Response(status=503) if "X-Lost" in request.headers and not looking.is_set() else None

    return meddle


def holding_back(meddler, count=1):
    """The first marked mutations get 504, and reach the vendor only when the test calls what is put in the list."""
    held = []

    def meddle(request, forward):
        if "X-Lost" not in request.headers or request.method == "GET" or len(held) == count:
            return None
        held.append(forward)
        return web.Response(status=504)

    meddler.meddle = meddle
    return held


def apply_the_lost_write_after_the_next(meddler):
    held = []

    async def meddle(request, forward):
        if "X-Lost" in request.headers and request.method in ("POST", "PATCH") and not held:
            held.append(forward)
            return web.Response(status=504)
        reply = await forward()
        if request.method == "POST" and len(held) == 1:
            held.append(await held[0]())
        return reply

    meddler.meddle = meddle


async def fill(client, count, prefix):
    for first in range(0, count, 50):
        numbers = range(first, min(first + 50, count))
        await asyncio.gather(*(client.write(f"{prefix} note {number}", id=f"{prefix}{number}") for number in numbers))


async def erase(stack, **body):
    decision = (await stack.operate("POST", "erasures", json=body)).json["decision"]
    return await erased(stack, decision)


async def erased(stack, decision):
    async def receipt():
        return (await stack.operate("GET", f"erasures/{decision}")).json["receipt"]

    return jwt.decode(await until(receipt, 90), options={"verify_signature": False})


def restore(stack, record):
    return stack.operate("POST", "restores", json={"record": record})
