"""Carrying out one operation, as a client or an operator, and noting what came of it."""

import asyncio
import json
import re
from contextvars import ContextVar

import jwt

from gateway.audit.logs import crash, log
from gateway.operations.adoption.backfill import backfill_status, start_backfill
from gateway.operations.adoption.drain import Drain
from gateway.operations.operator import Erasure, Operator, erasure_status, start_erasure
from gateway.operations.restore import restore
from gateway.proxy.replies import to_response
from gateway.rules.verdicts import Refusal
from gateway.vendors.transports.wire import VendorRefused
from tests.simulation import privacy_requests

SERVING = ContextVar("request", default=None)
_TRACE = re.compile(rb'"trace": ?(\d+)')
_BEFORE_ANY_CHANGE = ("not_restorable", "legal_hold", "nothing_selected")
_MOST_PAGES, _LONGEST_COMMAND = 50, 100


async def go_around(world, op):
    op.status = (await world.network.send(world.shape.request(op), own=False)).status


async def request(world, process, op):
    page = None
    SERVING.set(op)
    for _ in range(_MOST_PAGES):
        asked = world.shape.request(op, page)
        op.asked.append((asked.target, asked.body))
        response = await process.handle(asked, world.shape.directives(op))
        op.replies.append((response.status, body := response.body or b""))
        op.served += [world.history.versions[int(n)] for n in _TRACE.findall(body)]
        if op.kind != "list" or response.status != 200 or not (page := world.shape.next_page(json.loads(body), page)):
            break
        await asyncio.sleep(op.seconds)
    _note(world, op, response)


def _note(world, op, response):
    op.status, op.refused = response.status, "error=" in response.headers["Proxy-Status"]
    op.verdict, op.reason, op.mode_used, decision = (
        response.headers.get(f"Memwarden-{name}") for name in ("Verdict", "Reason", "Forget", "Decision")
    )
    op.decision = decision or op.decision
    if op.refused:
        world.written.append(response.body.decode())
    if op.verdict:
        _note_claim(world, op, op.verdict)
    if receipt := response.headers.get("Memwarden-Receipt"):
        _read_receipt(world, op, receipt)


def _note_claim(world, op, verdict):
    world.note_line({"event": "reply", "to": op.n, "decision": op.decision, "verdict": verdict, "record": None})


def _read_receipt(world, op, receipt):
    claims = jwt.decode(receipt, options={"verify_signature": False})
    world.written.append(json.dumps(claims))
    _note_claim(world, op, claims["verdict"])
    return claims


async def command(world, process, op):
    headers = world.shape.headers(op)
    operator = Operator("simulated", {name: headers[name] for name in ("Authorization", "X-Op")})
    try:
        await _COMMANDS[op.kind](world, process.tenant, operator, op)
        op.status = op.status or 200
    except Refusal as refusal:
        # The command may have been cut short at any point.
        op.status, op.refused, op.reason = (
            422 if refusal.reason in _BEFORE_ANY_CHANGE else 503,
            True,
            str(refusal.reason),
        )
    except TimeoutError:
        op.status, op.reason = 504, "unfinished"
    except VendorRefused as refused:
        op.status = refused.reply.status
    except Exception as error:
        log.error("command_crashed", **crash(error))
        op.status = 500


async def _finished(status, tenant, decision):
    pause = 0.02
    async with asyncio.timeout(_LONGEST_COMMAND):
        while not (found := await status(tenant, decision))["finished"]:
            await asyncio.sleep(pause := min(pause * 2, 1))
    return found


async def _erase(world, tenant, operator, op):
    op.decision = await start_erasure(tenant, operator, Erasure(**world.shape.selection(op)))
    claims = _read_receipt(world, op, (await _finished(erasure_status, tenant, op.decision))["receipt"])
    op.verdict, op.reason = claims["verdict"], claims.get("reason")


async def _restore(world, tenant, operator, op):
    _note(world, op, to_response(await restore(tenant, operator, world.shape.record_id(op))))


async def _backfill(world, tenant, operator, op):
    op.decision = (await start_backfill(tenant, operator, [world.shape.operators_scope(op)]))["decision"]
    await _finished(backfill_status, tenant, op.decision)


async def _drain(world, tenant, operator, op):
    async for finding in Drain(tenant, operator, preview=False).findings():
        world.written.append(json.dumps(finding, default=str))


_COMMANDS = {"erase": _erase, "erase_all": _erase, "restore": _restore, "backfill": _backfill, "drain": _drain}
_COMMANDS |= privacy_requests.COMMANDS
