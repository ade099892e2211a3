"""Whether "nothing found" is true. Several of Mem0's adapters give that for an outage, and Valkey's raises for it."""

import inspect
import re
from typing import Any

from gateway.vendors.transports.libraries.documents import reply_of
from gateway.vendors.transports.wire import Reply

# Their reads catch no error.
_RAISE_ERRORS = {f"mem0.vector_stores.{name}" for name in ("chroma", "faiss", "pgvector", "qdrant")}
# A record that was listed may be deleted before it is read.
_WITNESSES = 3
UNPROVED = object()
"""Stands for an empty result that has no witness."""


class StoreIsSilent(ConnectionError):
    def __init__(self) -> None:
        super().__init__("The vector store does not answer, and its adapter reports that as nothing found.")


def is_missing_id(error: Exception) -> bool:
    names_an_id = re.search("not found|[0-9a-f]{8}-[0-9a-f]{4}-", str(error), re.IGNORECASE)
    return isinstance(error, KeyError) and names_an_id is not None


def needs_a_witness(adapter: Any, result: Any) -> bool:
    is_empty = result is None or result == {"results": []}
    return is_empty and not _makers_of(adapter) <= _RAISE_ERRORS


def lists_all(adapter: Any) -> bool:
    """Whether a list that is shorter than was asked is whole, at any length. Other adapters may cap it in silence."""
    return _makers_of(adapter) <= {"mem0.vector_stores.qdrant", "mem0.vector_stores.pgvector"}


def has_a_witness(adapter: Any) -> bool:
    """Whether another read of the store succeeds. False if nothing can tell. Raises StoreIsSilent."""
    for _ in range(_WITNESSES):
        listed = _first_listed(adapter)
        if listed is None:
            return _is_truly_empty(adapter)
        if _gives(adapter, listed):
            return True
    raise StoreIsSilent


def reply_for(result: Any) -> Reply:
    """With no witness the reply is neither the sign of absence nor an outage, so that it proves nothing."""
    return (
        Reply.of(409, {"detail": "Nothing shows that the store answers."}) if result is UNPROVED else reply_of(result)
    )


def _makers_of(adapter: Any) -> set[str]:
    """The modules in which its reads are written."""
    return {getattr(inspect.unwrap(read), "__module__", None) or "" for read in (adapter.get, adapter.list)}


def _first_listed(adapter: Any) -> str | None:
    found = adapter.list(top_k=1)
    # Most adapters wrap the page in another list.
    page = found[0] if found and isinstance(found[0], list | tuple) else found
    return page[0].id if page else None


def _gives(adapter: Any, memory_id: str) -> bool:
    try:
        return adapter.get(vector_id=memory_id) is not None
    except KeyError:
        return False


def _is_truly_empty(adapter: Any) -> bool:
    if not all(module.startswith("mem0.") for module in _makers_of(adapter)):
        # Its reads may fail in ways that its description of itself does not share.
        return False
    takes_a_name = "name" in inspect.signature(adapter.col_info).parameters
    if not (adapter.col_info(adapter.collection_name) if takes_a_name else adapter.col_info()):
        raise StoreIsSilent
    return True
