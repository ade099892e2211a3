"""Speaking for a stdio server that many clients share, and with which only the gateway has shaken hands."""

from gateway.rules.verdicts import Refusal
from gateway.vendors.transports.mcp import rpc
from gateway.vendors.transports.mcp.link import Errand
from gateway.vendors.transports.mcp.local import LocalLink
from gateway.vendors.transports.mcp.rpc import Message

_NEED_A_STREAM = ("subscribe", "listChanged")


async def pass_on(link: LocalLink, errand: Errand, *, notifies: bool) -> Message | None:
    """The answer to a request that needs no guard. `notifies` is whether the client can be told of changes."""
    message = errand.message
    try:
        if message["method"] == "initialize":
            return rpc.response(message["id"], _handshake(await _opening(link, notifies), message))
        # Only the handshake generation gets notifications unasked, so there the client is left to fall back to it.
        if message["method"] == "server/discover" and not notifies:
            return rpc.response(message["id"], rpc.fitted(_discovery(await _opening(link, notifies)), message))
        return (await link.forward(errand)).message
    except Refusal as refusal:
        return rpc.error(message["id"], rpc.INTERNAL_ERROR, f"memwarden: {refusal.reason}: {refusal}")


async def _opening(link: LocalLink, notifies: bool) -> Message:
    opening = await link.opening()
    offered = {name: value for name, value in rpc.member(opening, "capabilities").items() if name != "tasks"}
    if not notifies:
        offered = {
            name: {key: value for key, value in rpc.member(features).items() if key not in _NEED_A_STREAM}
            for name, features in offered.items()
        }
    return {**opening, "capabilities": offered}


def _handshake(opening: Message, message: Message) -> Message:
    """Versions only add members, so the server's answers also suit a client of an earlier one."""
    wanted = rpc.member(message, "params").get("protocolVersion")
    earlier = wanted in rpc.HANDSHAKE_VERSIONS and str(wanted) < str(opening.get("protocolVersion"))
    return {**opening, "protocolVersion": wanted} if earlier else opening


def _discovery(opening: Message) -> Message:
    kept: Message = {name: opening[name] for name in ("capabilities", "instructions") if name in opening}
    about = {f"{rpc.RESERVED}serverInfo": opening.get("serverInfo")}
    return {"supportedVersions": [rpc.STATELESS_VERSION], **kept, "_meta": about}
