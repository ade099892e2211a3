"""The operations of the reference API, without HTTP."""

import time
import uuid
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from gateway.simulator import resolver
from gateway.simulator.bodies import PAGE, Update, Write
from gateway.simulator.faults import Faults
from gateway.simulator.forgets import Forgets
from gateway.simulator.log import Log
from gateway.simulator.node import Change, Node
from gateway.simulator.records import Caller, Json, Record, Refusal


class Store:
    def __init__(self, history_limit: int | None) -> None:
        self.faults: Faults = {}
        self.log = Log(history_limit)
        self.forgets = Forgets(self.log, self.faults)

    def set_faults(self, faults: Faults) -> None:
        self.advance()
        self.faults.clear()
        self.faults.update(faults)
        if "stale-search" not in faults:
            self.forgets.still_in_search.clear()

    def advance(self) -> None:
        """Does what has fallen due. It runs before every look at the store, so no background task is needed."""
        self.forgets.resurrect(time.monotonic())
        if "unenforced-ttl" not in self.faults:
            self.log.expire()
        self.log.replicate(self.faults.get("replica-lag", 0))

    def write(self, caller: Caller, body: Write) -> tuple[str, bool]:
        """The id that now holds the text, and whether it is a new record."""
        old = self._replaced_by(caller, body)
        deduplicating = old is None and "deduplication" in self.faults
        if deduplicating and (older := self.log.primary.oldest_with_text(caller.user_id, body.content)):
            self.log.commit("write", older.id, "merged", caller, [])
            return older.id, False
        record = self._new_record(caller, body, old)
        changes = [*self.forgets.supersede(record), Change("records", record.key, record)]
        self.log.commit("write", record.id, "replaced" if old else "created", caller, changes)
        return record.id, old is None

    def update(self, caller: Caller, name: str, body: Update) -> Record:
        record = self._find(self.log.primary, caller, name)
        if record is None:
            raise Refusal(404, "not_found")
        updated = self._updated(record, body)
        if "tombstone" in body.metadata:
            effect, changes = self.forgets.forget(name, updated)
        elif name.lower() in self.log.primary.leftovers:
            effect, changes = "alias_updated", [Change("leftovers", name.lower(), updated)]
        else:
            superseded = self.forgets.supersede(updated) if "content" in body.model_fields_set else []
            effect, changes = "updated", [*superseded, Change("records", updated.key, updated)]
        self.log.commit("update", name, effect, caller, changes)
        return updated

    def delete(self, caller: Caller, name: str) -> None:
        found = self._find(self.log.primary, caller, name)
        effect, changes = self.forgets.forget(name, None) if found else ("absent", [])
        self.log.commit("delete", name, effect, caller, changes)

    def delete_all(self, caller: Caller, user_id: str | None) -> None:
        limit = PAGE if "one-page-delete" in self.faults else None
        for record in list(islice(self.log.primary.visible(caller, user_id), limit)):
            effect, changes = self.forgets.forget(record.id, None)
            self.log.commit("bulk_delete", record.id, effect, caller, changes)

    def read(self, caller: Caller, name: str) -> Record | None:
        return self._find(self.log.replica, caller, name)

    def listing(self, caller: Caller, user_id: str | None, after: int) -> Iterator[Record]:
        return filter(self._alive, self.log.replica.visible(caller, user_id, after))

    def search(self, caller: Caller, query: str) -> Iterator[Record]:
        stale = self.forgets.still_in_search
        indexed = chain(
            (record for record in stale.values() if record.visible_to(caller)),
            (record for record in self.log.replica.visible(caller) if record.key not in stale),
        )
        return (record for record in indexed if query in record.content and self._alive(record))

    def texts(self) -> set[str]:
        tables = [self.forgets.still_in_search]
        for node in (self.log.primary, self.log.replica):
            tables += [node.records, node.leftovers]
        return {record.content for table in tables for record in table.values() if self._alive(record)}

    def _alive(self, record: Record) -> bool:
        # Checked on every read as well, so that a lagging replica does not serve a record past its deadline.
        return record.expires_at is None or record.expires_at > time.time() or "unenforced-ttl" in self.faults

    def _find(self, node: Node, caller: Caller, name: str) -> Record | None:
        record = node.answer(name)
        if record is None or not self._alive(record):
            return None
        if not record.visible_to(caller):
            raise Refusal(403, "forbidden")
        return record

    def _replaced_by(self, caller: Caller, body: Write) -> Record | None:
        primary = self.log.primary
        old = primary.named(body.id) if body.id else None
        holders = [record for record in (old, *map(primary.named, body.aliases)) if record]
        if not all(record.visible_to(caller) for record in holders):
            raise Refusal(403, "forbidden")
        if any(record is not old for record in holders):
            raise Refusal(409, "conflict", "an alias already names another record")
        return old

    def _new_record(self, caller: Caller, body: Write, old: Record | None) -> Record:
        record_id, aliases = body.id or f"mem-{uuid.uuid4().hex}", body.aliases
        if old and old.key != record_id.lower():  # Written under an alias, which must go on answering.
            record_id, aliases = old.id, list(dict.fromkeys([*aliases, record_id]))
        now = time.time()
        scope = resolver.asked_scope(body.scope, promote=body.promote)
        return Record(
            id=record_id,
            type=body.type,
            content=body.content,
            aliases=aliases,
            derived_from=body.derived_from,
            supports=body.supports,
            metadata=body.metadata,
            owner=caller,
            position=old.position if old else self.log.primary.seq + 1,
            created_at=now,
            scope=resolver.stored_scope(scope, self.faults),
            expires_at=resolver.stored_expiry(body.ttl, now, self.faults),
            asked_scope=scope,
            asked_expires_at=resolver.asked_expiry(body.ttl, now),
        )

    def _updated(self, record: Record, body: Update) -> Record:
        given = body.model_fields_set
        fields: Json = {name: getattr(body, name) for name in given & {"content", "metadata"}}
        fields["scope"] = resolver.widened(record.scope, self.faults)
        if "scope" in given:
            fields["asked_scope"] = resolver.asked_scope(body.scope)
            fields["scope"] = resolver.stored_scope(fields["asked_scope"], self.faults)
        if "ttl" in given:
            now = time.time()
            fields["asked_expires_at"] = resolver.asked_expiry(body.ttl, now)
            fields["expires_at"] = resolver.stored_expiry(body.ttl, now, self.faults)
        return replace(record, masks={}, **fields)
