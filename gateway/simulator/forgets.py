"""Forgetting, and each way of getting it wrong. A delete and a tombstone update take the same path."""

import time
from dataclasses import replace
from heapq import heappop, heappush

from gateway.simulator.faults import Faults
from gateway.simulator.log import Log
from gateway.simulator.node import Change
from gateway.simulator.records import Record


class Forgets:
    def __init__(self, log: Log, faults: Faults) -> None:
        self._log = log
        self._faults = faults
        self.still_in_search: dict[str, Record] = {}
        self._returning: dict[str, tuple[float, Record]] = {}
        self._return_times: list[tuple[float, str]] = []

    def forget(self, name: str, tombstone: Record | None) -> tuple[str, list[Change]]:
        """The effect of forgetting `name`, and its changes. `tombstone` takes the record's place, if given."""
        primary = self._log.primary
        if "ignored-delete" in self._faults:
            return "ignored", []
        if name.lower() in primary.leftovers:
            return "alias_forgotten", [Change("leftovers", name.lower(), tombstone)]
        record = primary.named(name)
        if record is None:
            return "absent", []
        if "case-variant" in self._faults and name != record.id:
            masked = replace(record, masks={**record.masks, name: tombstone})
            return "spelling_forgotten", [Change("records", record.key, masked)]
        self._keep_copies(record)
        changes = [Change("records", record.key, tombstone), *self._aliases_left(record, name)]
        return "tombstoned" if tombstone else "deleted", changes

    def supersede(self, record: Record) -> list[Change]:
        """New content under an id ends whatever earlier forgets left under its names."""
        self.still_in_search.pop(record.key, None)
        self._returning.pop(record.key, None)
        names = (record.key, *record.alias_keys)
        return [Change("leftovers", name, None) for name in names if name in self._log.primary.leftovers]

    def resurrect(self, until: float) -> list[str]:
        """Brings back the records that are due by `until` on the monotonic clock, and returns their ids."""
        returned = []
        while self._return_times and self._return_times[0][0] <= until:
            due, key = heappop(self._return_times)
            if key not in self._returning or self._returning[key][0] != due:
                continue
            record = replace(self._returning.pop(key)[1], resurrected=True, masks={})
            if self._names_are_free(record):
                self._log.commit("resurrect", record.id, "resurrected", None, [Change("records", key, record)])
                returned.append(record.id)
        return returned

    def _keep_copies(self, record: Record) -> None:
        # The first copy wins: forgetting again must not swap the text for its tombstone.
        if "stale-search" in self._faults:
            self.still_in_search.setdefault(record.key, record)
        if "resurrection" in self._faults and not record.resurrected and record.key not in self._returning:
            due = time.monotonic() + self._faults["resurrection"]
            self._returning[record.key] = (due, record)
            heappush(self._return_times, (due, record.key))

    def _aliases_left(self, record: Record, name: str) -> list[Change]:
        if "alias-left" not in self._faults:
            return []
        aliases = [alias for alias in record.alias_keys if alias not in (name.lower(), record.key)]
        return [Change("leftovers", alias, record) for alias in aliases if alias not in self._log.primary.leftovers]

    def _names_are_free(self, record: Record) -> bool:
        holders = (self._log.primary.named(name) for name in (record.id, *record.aliases))
        return all(holder is None or holder.key == record.key for holder in holders)
