"""The expiry that LangGraph's SQLite and Postgres stores keep with each item, and that their API never shows."""

import contextlib
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gateway import ambient
from gateway.logger import log
from gateway.rules.scope import Labels
from gateway.vendors.profile.lifetimes import moment
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading.bodies import parse_reply, text_of
from gateway.vendors.reading.records import Record
from gateway.vendors.storage.databases import StorageError

Query = Callable[..., Awaitable[Sequence[Sequence[Any]]]]
"""Takes a statement and the values for its `?`, and gives the rows. Raises StorageError."""

_POSTGRES = {
    "value": "value::text",
    "seconds_left": "extract(epoch FROM expires_at - now())::float8",
    "now": "now()",
}
_SQLITE = {
    "value": "value",
    # A read renews an expiry to a whole second, and the store's sweeper lets that second end.
    "seconds_left": "(julianday(expires_at) - julianday('now')) * 86400 + (length(expires_at) = 19)",
    "now": "strftime('%Y-%m-%d %H:%M:%f', 'now')",
}
_RECORDS_AT_ONCE = 400
_MOST_EXPIRED_ROWS = 200
# A database that does not answer must not hold up every read.
_PAUSE_AFTER_FAILURE = 5.0


def is_expired(*, is_postgres: bool) -> str:
    """A condition on a row of the table `store`, by the database's own clock."""
    return f"{(_POSTGRES if is_postgres else _SQLITE)['seconds_left']} < 0"


class Expiries:
    def __init__(self, query: Query, *, is_postgres: bool) -> None:
        self.is_postgres = is_postgres
        self._query, self._sql = query, _POSTGRES if is_postgres else _SQLITE
        self._paused_until = 0.0

    async def seconds_left(self, records: Sequence[Record]) -> dict[str, float]:
        """By id, on the store's clock, and infinite for no expiry. An id is missing if no row is this very record."""
        found: dict[str, float] = {}
        for at in range(0, len(records), _RECORDS_AT_ONCE):
            asked = {_address(record): record for record in records[at : at + _RECORDS_AT_ONCE]}
            statement = (
                f"SELECT prefix, key, {self._sql['value']} AS value, updated_at, {self._sql['seconds_left']}"
                f" FROM (VALUES {', '.join(['(?, ?)'] * len(asked))}) AS asked CROSS JOIN store"
                " WHERE prefix = asked.column1 AND key = asked.column2"
            )
            parts = [part for address in asked for part in address]
            for prefix, key, value, updated_at, left in await self._rows(statement, *parts):
                record = asked[prefix, key]
                if _is_the_same_write(record, value, updated_at):
                    found[record.id] = math.inf if left is None else left
        return found

    async def may_have_expired_rows(self, scope: Labels) -> bool:
        """The store serves a row that has expired until its sweeper comes, and a read gives that row a new life."""
        statement = f"SELECT prefix FROM store WHERE expires_at < {self._sql['now']} LIMIT {_MOST_EXPIRED_ROWS}"
        rows, path = await self._rows(statement), ".".join(scope.values())
        # Not only at the start, since a server may put labels of its own in front.
        return len(rows) == _MOST_EXPIRED_ROWS or any(path in prefix for (prefix,) in rows)

    async def _rows(self, statement: str, *values: str) -> Sequence[Sequence[Any]]:
        if ambient.monotonic() < self._paused_until:
            return []
        try:
            return await self._query(statement, *values)
        except StorageError as error:
            self._paused_until = ambient.monotonic() + _PAUSE_AFTER_FAILURE
            log.error("storage_failed", storage="the store's expiries", cause=str(error))
            return []


def _address(record: Record) -> tuple[str, str]:
    namespace, key = record.kind.address_of(record.id).values()
    return namespace, key


def _is_the_same_write(record: Record, value: bytes, updated_at: object) -> bool:
    """The row may have been written again since the record was read, or be from another database."""
    shape = record.kind.record
    with contextlib.suppress(ValueError):
        same_text = text_of(select(shape.content, {"value": parse_reply(value)})) == record.content
        return same_text and moment(str(updated_at)) == moment(select(shape.stamp, record.document))
    return False


@dataclass
class StoreTtls:
    """What is known of one store's TTLs, beyond its profile."""

    kept: bool | None = None
    """Whether it can hold one. None if nothing tells."""
    expiries: Expiries | None = None
    reads_move_stamps: bool | None = False
    """Whether a read that renews a TTL also sets the stamp, as in MongoDB. None until that has been tried."""

    def to_pass_on(self, seconds: float) -> float:
        """Never less than was asked, even after a read has renewed it."""
        is_exact = self.expiries is not None and not self.expiries.is_postgres
        return seconds if is_exact else math.ceil(seconds / 60) * 60

    def once_renewed(self, seconds: float) -> float:
        """The most that a read makes of a TTL. Postgres keeps it to the nearest minute."""
        is_rounded = self.expiries is not None and self.expiries.is_postgres
        return max(seconds, math.floor(seconds / 60 + 0.5) * 60) if is_rounded else seconds
