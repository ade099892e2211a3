"""What a LangGraph thread says, from its checkpoints."""

from collections.abc import Iterator, Sequence
from typing import Any

from gateway.vendors.transports.libraries.documents import as_json


def state_of(saved: Sequence[Any]) -> dict[str, Any]:
    """From a thread's checkpoints, the oldest first."""
    own = [each for each in saved if not each.config["configurable"].get("checkpoint_ns")] or saved[-1:]
    values = dict(own[-1].checkpoint["channel_values"])
    deltas = {channel for each in own for channel in each.metadata.get("counters_since_delta_snapshot") or ()}
    for channel in sorted(deltas):
        if parts := _parts_of(channel, own):
            values[channel] = parts
    return values


def _parts_of(channel: str, saved: Sequence[Any]) -> list[Any]:
    """A `DeltaChannel` keeps a snapshot now and then, and the writes since. Only the graph's reducer can join them."""
    parts: list[Any] = []
    for each in saved:
        if channel in each.checkpoint["channel_values"]:
            parts = [each.checkpoint["channel_values"][channel]]
        parts += [value for _, name, value in each.pending_writes or () if name == channel]
    return parts


def other_texts(saved: Sequence[Any], state: dict[str, Any]) -> list[str]:
    """Those that its latest state lacks: of earlier states, and of the writes of tasks, such as an interrupt's."""
    values = {}
    for each in saved:
        graph, versions = each.config["configurable"].get("checkpoint_ns"), each.checkpoint["channel_versions"]
        for channel, value in each.checkpoint["channel_values"].items():
            values[graph, channel, versions.get(channel)] = value
    writes = (value for each in saved for _, _, value in each.pending_writes or ())
    texts = {text for value in (*values.values(), *writes) for text in _texts_in(as_json(value))}
    return sorted(texts.difference(_texts_in(as_json(state))))


def _texts_in(document: Any) -> Iterator[str]:
    if isinstance(document, dict | list):
        for part in document.values() if isinstance(document, dict) else document:
            yield from _texts_in(part)
    elif document is not None and not isinstance(document, bool):
        yield str(document)
