"""The pieces into which a vendor has cut a text. It drops a piece that it has already, and does not say which."""

from collections.abc import Iterable

from msgspec.structs import replace

from gateway.rules.records import PIECE_OF, Entry


def make_up(text: str, pieces: Iterable[str]) -> bool:
    """Whether they leave out nothing of the text but white space. They may overlap."""
    spans = sorted((start, start + len(piece)) for piece in pieces if (start := text.find(piece)) >= 0)
    covered = 0
    for start, end in spans:
        if text[covered:start].strip():
            return False
        covered = max(covered, end)
    return not text[covered:].strip()


def as_shared(entry: Entry) -> Entry:
    """Another text has this piece too, so it no longer goes with the one that it was first cut from."""
    return replace(entry, references=tuple(edge for edge in entry.references if edge.type != PIECE_OF))
