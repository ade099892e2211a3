"""Telling "the profile could not read this reply" from "the vendor misbehaved"."""

from collections.abc import Mapping

from gateway.rules.forget.verdicts import BY_ID
from gateway.tools.inspection.card import Untestable
from gateway.tools.inspection.samples import Sample
from gateway.vendors.lint.outlines import outline, places_of
from gateway.vendors.transports.wire import Reply

UNREADABLE = "The profile could not read this reply."


class ProfileFault(Untestable):
    """Its text says what to change."""

    def __init__(self, result: str, detail: str, error: str) -> None:
        super().__init__(error)
        self.result, self.detail = result, detail


class Misreading(ProfileFault):
    """The vendor gave what was asked for, and the profile's selectors missed it."""

    def __init__(self, error: str) -> None:
        super().__init__("unreadable", UNREADABLE, error)


def place_of(text: str, reply: Reply | None) -> str | None:
    return next(places_of(text, reply.view.get("body")), None) if reply is not None and reply.ok else None


def complaint(key: str, selectors: Mapping[str, object], reply: Reply, sought: str, text: str) -> str:
    """Names the selectors, where the reply has what they should have found, and its shape."""
    given = ", ".join(f"{name}: {selector}" for name, selector in selectors.items() if selector)
    shape = outline(reply.view["body"]) if "body" in reply.view else "not JSON"
    found = f" has {sought} at {place}, and" if (place := place_of(text, reply)) else ""
    return f"{key} does not fit the reply ({given}). The reply{found} is {shape}"


def missed_by(sample: Sample, where: str, reply: Reply | None) -> str | None:
    """For a checking read that gave no record: the complaint, if its reply did hold the sample."""
    kind, shape = sample.kind, sample.kind.record
    if reply is None or place_of(sample.token, reply) is None:
        return None
    if where == BY_ID:
        selectors = {"record": kind.get.record, **shape.address, "content": shape.content}
        return complaint("get", selectors, reply, "the text", sample.token)
    surface = kind.surfaces[where]
    # A search may only be repeating its query.
    if surface.needs_content and place_of(sample.last_part, reply) is None:
        return None
    selectors = {"records": surface.records, **(surface.address or shape.address)}
    return complaint(f"surfaces.{where}", selectors, reply, "the text", sample.token)
