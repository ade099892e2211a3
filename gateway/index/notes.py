"""What the gateway has learnt of the places round a store, such as whose a thread is. Each topic is one hash."""

from gateway.index.store import PAGE, Index
from gateway.index.transaction import Transaction


def note_in(txn: Transaction, topic: str, name: str, assume: str | None = None) -> str | None:
    return txn.get("HGET", txn.keys.notes(topic), name, assume=assume)


def put_note(txn: Transaction, topic: str, name: str, text: str | None) -> None:
    txn.set_field(txn.keys.notes(topic), name, text)


async def notes_on(index: Index, topic: str) -> dict[str, str]:
    found, cursor = dict[str, str](), "0"
    while True:
        ((cursor, flat),) = await index.steps.read(("HSCAN", index.keys.notes(topic), cursor, "COUNT", str(PAGE)))
        found.update(zip(flat[::2], flat[1::2], strict=True))
        if (cursor := str(cursor)) == "0":
            return found
