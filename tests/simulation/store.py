"""The vendor's truth, whatever its API looks like, and each way in which it keeps that truth badly."""

from dataclasses import replace
from math import inf

from tests.simulation.history import Removal, Version

LIST_CAP = 2


class Store:
    def __init__(self, history, loop, chance, *, folds):
        self._history, self._loop, self._chance = history, loop, chance
        self.faults = history.plan.faults | history.plan.habits
        self.healed = False
        self.key = str.lower if folds and "case_sensitive" not in self.faults else str
        self._rows = {}
        self._log = [(-inf, {})]
        self._stale = {}
        self._chunks = {}

    def sometimes(self, fault, call, record=None, rate=0.35):
        return fault in self.faults and not self.healed and self._chance.strikes(fault, call, record, rate)

    @property
    def position(self):
        return len(self._log) - 1

    @property
    def replica_position(self):
        cutoff = self._loop.now - self._history.lag
        return next(at for at in range(self.position, -1, -1) if self._log[at][0] <= cutoff)

    def _unexpired(self, rows):
        return [row for row in rows if row.expires is None or row.expires > self._loop.now]

    def primary(self):
        return self._unexpired(self._rows.values())

    def replica(self):
        return self._unexpired(self._log[self.replica_position][1].values())

    def indexed(self):
        """What a search draws on."""
        stale = {key: row for key, (row, until) in self._stale.items() if until > self._loop.now}
        rows = self._log[self.replica_position][1] | stale
        return self._unexpired([*rows.values(), *(chunk for chunks in self._chunks.values() for chunk in chunks)])

    def retrievable(self):
        return frozenset([*self.primary(), *self.replica(), *self.indexed()])

    def listed(self, rows):
        return rows[:LIST_CAP] if "capped_list" in self.faults else rows

    def search(self, query):
        words = set(query.split())
        return [row for row in self.indexed() if not words.isdisjoint(row.text.split())]

    def find(self, name, *, lagging=False):
        """By id, or by an alias, which belongs to the last record that took it."""
        rows, key = {self.key(row.id): row for row in (self.replica() if lagging else self.primary())}, self.key(name)
        if key in rows or "alias_copies" in self.faults:
            return rows.get(key)
        until = self._loop.now - self._history.lag * lagging
        takers = [each for each in self._history.versions if each.takes(key) and each.applied <= until]
        holder = rows.get(self.key(takers[-1].id)) if takers else None
        return holder if holder and key in holder.aliases else None

    def versions_of(self, name):
        return [version for version in self._history.versions if self.key(version.id) == self.key(name)]

    def write(self, call, record_id, text, *, who, level, scope, wider=None, lifetime=None, **more):
        """A create or a replacement. `wider` is the scope that a faulty resolver gives, `lifetime` the TTL to hold."""
        old = self.find(record_id)
        if old is not None and self._ignores_overwrite(call, old, text):
            return old
        dropped = lifetime is not None and self.sometimes("ttl_dropped", call, record_id)
        return self._commit(
            Version(
                0, old.id if old else record_id, text, who, level,
                wider if wider is not None and self.sometimes("scope_widened", call, record_id) else scope, scope,
                call, self._loop.now, "replaced" if old else "created", old,
                expires=None if lifetime is None or dropped else self._loop.now + lifetime, ttl_dropped=dropped, **more,
            )
        )  # fmt: skip

    def change(self, call, old, text, how="updated", ttl=None):
        if how == "updated" and self._ignores_overwrite(call, old, text):
            return old
        return self._commit(self._made_from(old, call, text=text, how=how, previous=old, source=None, ttl=ttl))

    def remove(self, call, old, marker=None, metadata=None):
        if self.sometimes("ignored_delete", call, old.id):
            return
        key = self.key(old.id)
        self._history.removals.append(Removal(self._loop.now, old, call))
        self._retire(call, old)
        if "chunks_outlive" not in self.faults:
            self._chunks.pop(key, None)
        if marker is None:
            del self._rows[key]
        else:
            fields = {"text": marker, "how": "marker", "metadata": metadata, "previous": old}
            self._rows[key] = self._number(self._made_from(old, call, **fields))
        self.append_to_log()
        if old.how != "marker" and old.resurrected == inf and self.sometimes("resurrection", call, old.id):
            self._loop.outside(self._chance.duration("resurrection", call, [0.5, 3, 12]), self._resurrect, old)

    def note_duplicate(self, call, version, ttl):
        self._history.duplicates.append((call, version, ttl))
        self._history.notes.append((self._loop.now, f"the vendor takes #{call.op.n} for a duplicate of {version}"))

    def append_to_log(self):
        self._log.append((self._loop.now, dict(self._rows)))

    def _made_from(self, old, call, **fields):
        return replace(old, call=call, applied=self._loop.now, ended=inf, resurrected=inf, **fields)

    def _ignores_overwrite(self, call, old, text):
        ignores = old.how != "marker" and not call.op.around and self.sometimes("dropped_overwrite", call, old.id)
        if ignores:
            self._history.dropped.append((call, old, text))
        return ignores

    def _number(self, version):
        version.n = len(self._history.versions)
        self._history.versions.append(version)
        return version

    def _retire(self, call, old):
        old.ended, key = min(old.ended, self._loop.now), self.key(old.id)
        if self._stale.get(key, (None, 0))[1] <= self._loop.now and self.sometimes("stale_index", call, old.id, 0.6):
            self._stale[key] = (old, self._loop.now + self._chance.duration("stale_index", call, [1, 8, 30]))

    def _commit(self, version):
        call, key, old = version.call, self.key(version.id), version.previous
        if old is not None:
            self._retire(call, old)
            if call.op.kind == "restore":
                self._history.removals.append(Removal(self._loop.now, old, call))
        self._rows[key] = self._number(version)
        if "alias_copies" in self.faults:
            self._copy_to_aliases(version)
        if "chunks" in self.faults:
            words = version.text.split()
            halves = [words[: len(words) // 2], words[len(words) // 2 :]] if len(words) > 3 else []
            self._chunks[key] = [
                self._piece(version, "chunk", f"piece-{version.n}-{at}", " ".join(half))
                for at, half in enumerate(halves)
            ]
        self.append_to_log()
        return version

    def _piece(self, source, how, record_id, text):
        return self._number(replace(source, id=record_id, text=text, how=how, source=source, previous=None, aliases=()))

    def _copy_to_aliases(self, version):
        for key, row in list(self._rows.items()):
            if (row.source is not None and row.source is version.previous and row is not version) or (
                key in version.aliases
            ):
                self._rows.pop(key).ended = self._loop.now
        for alias in version.aliases:
            self._rows[alias] = self._piece(version, "copy", alias, version.text)

    def _resurrect(self, version):
        latest = [each for each in self.versions_of(version.id) if each.how != "marker"][-1]
        if latest is version and not any(
            self.find(alias) not in (None, self.find(version.id)) for alias in version.aliases
        ):
            version.resurrected = self._loop.now
            self._rows[self.key(version.id)] = version
            self._history.notes.append((self._loop.now, f"the vendor brings back {version}"))
            self.append_to_log()
