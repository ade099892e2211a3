"""Whether a record gets a tombstone, or is simply deleted."""

from typing import NamedTuple

from gateway.rules.records import Mode
from gateway.rules.verdicts import Reason, Refusal


class Graph(NamedTuple):
    """Whether a record is, or can become, referenced."""

    referenced: bool
    lazy: bool
    audit: bool
    content_addressed: bool
    index_complete: bool


def choose_mode(asked: Mode | None, graph: Graph) -> Mode:
    if asked in (Mode.TOMBSTONE, Mode.ERASE):
        return asked
    hazards = {
        "it is referenced": graph.referenced,
        "references may be made lazily": graph.lazy,
        "audits must resolve it": graph.audit,
        "the store deduplicates by content": graph.content_addressed,
        "the index may not know every reference": not graph.index_complete,
    }
    found = [hazard for hazard, holds in hazards.items() if holds]
    if found and asked is Mode.DELETE:
        raise Refusal(Reason.UNSAFE_FORGET, f"Ask for tombstone or erase, since {'; '.join(found)}.")
    return Mode.TOMBSTONE if found else Mode.DELETE


def depends_on_references(asked: Mode | None, graph: Graph) -> bool:
    """Whether it is worth asking the index what refers to the record."""
    return asked is Mode.DELETE or choose_mode(asked, graph) is Mode.DELETE
