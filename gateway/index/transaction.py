"""Optimistic transactions.

A transaction is a plain function that reads and writes through a `Transaction`. A read that has no known answer
*assumes* that nothing is there. The script applies the writes only if every read was right; otherwise it returns the
truth and the function runs again. So the common case takes one trip, the decisions stay in typed Python, and each
change of state is still one atomic script.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from gateway.index.keys import Keys
from gateway.index.steps import Command
from gateway.rules import versions
from gateway.rules.records import Entry, ExpiringRecords, ForgottenText, Intent, Lock
from gateway.rules.stored import Stored

S = TypeVar("S", bound=Stored)
Known = dict[Command, str | None]
LoadEntry = Callable[[str | None], Entry | None]
StoredEntry = tuple[str | None, str | None]
"""Its text and its last renewal."""
IN_FLIGHT = "\x00"
"""Starts a referrer that is a job, not yet a record. No id can start with it."""


class Busy(Exception):
    """Another job has locked a record; the transaction is tried again shortly."""


def millis(seconds: float) -> str:
    return str(int(seconds * 1000))


def renewed(entry: Entry | None, renewal: str | None) -> Entry | None:
    """The time of the last read that renewed a TTL is kept beside its entry, so that a read need not write it whole."""
    if entry is not None and renewal is not None:
        versions.renew(entry, int(renewal) / 1000)
    return entry


class Transaction:
    def __init__(self, keys: Keys, known: Known, now: float, load_entry: LoadEntry) -> None:
        self.keys = keys
        self.now = now
        self.expected: Known = {}
        self.commands: list[Command] = []
        self.written: Known = {}
        self.callbacks: list[Callable[[], object]] = []
        self.must_replicate = False
        """Its loss in a failover would break a promise to a client."""
        self._known, self._load_entry = known, load_entry

    def get(self, *command: str, assume: str | None = None) -> str | None:
        if command in self.written:
            return self.written[command]
        value = self.expected[command] = self._known.get(command, assume)
        return value

    def run(self, *command: str) -> None:
        self.commands.append(command)

    def after(self, callback: Callable[[], object]) -> None:
        """Called once, if and when the transaction is applied."""
        self.callbacks.append(callback)

    def note_applied(self) -> None:
        self._known.update(self.written)
        for callback in self.callbacks:
            callback()

    def set_field(self, key: str, field: str, value: str | None) -> None:
        self.written["HGET", key, field] = value
        self.commands.append(("HDEL", key, field) if value is None else ("HSET", key, field, value))

    def _load(self, model: type[S], key: str, field: str) -> S | None:
        text = self.get("HGET", key, field)
        return None if text is None else model.load(text)

    def _store(self, key: str, field: str, value: Stored | None) -> None:
        self.set_field(key, field, None if value is None else value.dump())

    # Records

    def stored_entry(self, key: str) -> StoredEntry:
        return self.get("HGET", self.keys.records, key), self.get("HGET", self.keys.renewals, key)

    def entry(self, key: str) -> Entry | None:
        """A copy of its own on each call."""
        entry = self._load_entry(self.get("HGET", self.keys.records, key))
        return renewed(entry, self._renewal(key, entry))

    def _renewal(self, key: str, entry: Entry | None) -> str | None:
        return self.get("HGET", self.keys.renewals, key) if versions.slides(entry) else None

    def put_renewals(self, keys: Sequence[str]) -> None:
        """For entries that slide, and that this transaction has read."""
        if keys:
            at = str(round(self.now * 1000))
            self.written |= {("HGET", self.keys.renewals, key): at for key in keys}
            self.run("HSET", self.keys.renewals, *(word for key in keys for word in (key, at)))

    def entry_before(self, key: str) -> Entry | None:
        """As it was when this transaction began."""
        self.entry(key)
        entry = self._load_entry(self.expected["HGET", self.keys.records, key])
        return renewed(entry, self.expected.get(("HGET", self.keys.renewals, key)))

    def put_entry(self, key: str, entry: Entry | None) -> Entry | None:
        """Also keeps the edges that lead back to it. Returns the entry that it replaces."""
        before = self.entry(key)
        old = {edge.target for edge in before.references} if before else set()
        new = {edge.target for edge in entry.references} if entry else set()
        for target in sorted(old - new):
            self.run("SREM", self.keys.referrers(target), key)
        for target in sorted(new - old):
            self.run("SADD", self.keys.referrers(target), key)
        if self._renewal(key, before) is not None:
            self.set_field(self.keys.renewals, key, None)
        self._store(self.keys.records, key, entry)
        return before

    def canonical(self, key: str) -> str:
        """A record of that very id comes before an alias."""
        if self.get("HGET", self.keys.records, key) is not None:
            return key
        return self.alias(key) or key

    def alias(self, name: str) -> str | None:
        return self.get("HGET", self.keys.aliases, name)

    def put_aliases(self, key: str, taken: Iterable[str], given_up: Iterable[str] = ()) -> None:
        """An alias that another record has taken since stays that record's."""
        for alias in sorted(set(given_up) - {key}):
            if self.get("HGET", self.keys.aliases, alias, assume=key) == key:
                self.set_field(self.keys.aliases, alias, None)
        for alias in sorted(set(taken) - {key}):
            self.set_field(self.keys.aliases, alias, key)

    # References

    def is_referenced(self, keys: Iterable[str]) -> bool:
        return any([self.get("EXISTS", self.keys.referrers(key), assume="0") != "0" for key in keys])  # noqa: C419

    def pin(self, target: str, job: str, *, pinned: bool) -> None:
        """A reference that is still in flight."""
        self.run("SADD" if pinned else "SREM", self.keys.referrers(target), IN_FLIGHT + job)

    # Serialising mutations

    def lock(self, key: str) -> Lock | None:
        return self._load(Lock, self.keys.locks, key)

    def wait_for_others(self, key: str, job: str) -> None:
        """A lock whose job no longer exists binds nobody, so that no mishap can lock a record for good."""
        current = self.lock(key)
        if current is not None and current.job != job and self.has_job(current.job):
            raise Busy

    def wait_for_all(self, keys: Iterable[str], job: str) -> None:
        for key in keys:
            self.wait_for_others(key, job)

    def acquire(self, key: str, lock: Lock) -> None:
        self.wait_for_others(key, lock.job)
        self._store(self.keys.locks, key, lock)

    def release(self, key: str, job: str) -> None:
        current = self.lock(key)
        if current is not None and current.job == job:
            self._store(self.keys.locks, key, None)

    def put_queued(self, job: str, intent: Intent | None) -> None:
        """A write that the vendor has acknowledged without naming its records."""
        self._store(self.keys.queued, job, intent)

    def note_unlisted_deletes(self) -> None:
        self.run("HSET", self.keys.meta, "erased", "1")

    # Text, by fingerprint

    def put_intent(self, fingerprint: str, name: str, intent: Intent | None) -> None:
        key = self.keys.intents(fingerprint)
        self.run(*(("HDEL", key, name) if intent is None else ("HSET", key, name, intent.dump())))

    def is_being_written(self, fingerprint: str) -> bool:
        return self.get("EXISTS", self.keys.intents(fingerprint), assume="0") != "0"

    def forgotten_text(self, fingerprint: str, owner: str) -> ForgottenText | None:
        forgotten_text = self._load(ForgottenText, self.keys.forgotten_texts(fingerprint), owner)
        return forgotten_text if forgotten_text is not None and forgotten_text.until > self.now else None

    def put_forgotten_text(self, fingerprint: str, owner: str, forgotten_text: ForgottenText | None) -> None:
        self._store(self.keys.forgotten_texts(fingerprint), owner, forgotten_text)
        if forgotten_text is not None:
            self.run("PEXPIREAT", self.keys.forgotten_texts(fingerprint), millis(forgotten_text.until))

    def expiring(self, tag: str) -> ExpiringRecords | None:
        return self._load(ExpiringRecords, self.keys.expiring(tag), "records")

    def put_expiring(self, tag: str, records: ExpiringRecords | None) -> None:
        self._store(self.keys.expiring(tag), "records", records)
        if records is not None:
            self.run("PEXPIREAT", self.keys.expiring(tag), millis(records.until))

    def put_copy(self, key: str, sealed: str, until: float) -> None:
        self.run("SET", self.keys.copy(key), sealed, "PXAT", millis(until))

    def drop_copy(self, key: str) -> None:
        self.run("DEL", self.keys.copy(key))

    def put_job_copy(self, job: str, key: str, sealed: str) -> None:
        self.run("SET", self.keys.job_copy(job, key), sealed)
        self.written["EXISTS", self.keys.job_copy(job, key)] = "1"

    def take_over_job_copy(self, job: str, key: str, until: float) -> None:
        """It becomes the tombstone's."""
        if self.get("EXISTS", self.keys.job_copy(job, key), assume="1") == "1":
            self.run("RENAME", self.keys.job_copy(job, key), self.keys.copy(key))
            self.run("PEXPIREAT", self.keys.copy(key), millis(until))

    def drop_job_copy(self, job: str, key: str) -> None:
        self.run("DEL", self.keys.job_copy(job, key))

    # Jobs

    def job_field(self, job: str, field: str, assume: str | None = None) -> str | None:
        return self.get("HGET", self.keys.job(job), field, assume=assume)

    def has_job(self, job: str) -> bool:
        return self.get("EXISTS", self.keys.job(job), assume="1") == "1"

    def put_job(self, job: str, sealed: str, due: float, owner: str = "", step_id: str = "") -> None:
        """With an owner, `due` is the end of its lease. The step id tells an owner whether an unanswered step ran."""
        self.run("HSET", self.keys.job(job), "owner", owner, "stamp", step_id, "data", sealed)
        self.written["HGET", self.keys.job(job), "owner"] = owner
        self.written["HGET", self.keys.job(job), "stamp"] = step_id
        self.run("ZADD", self.keys.due, millis(due), job)

    def hasten_job(self, job: str) -> None:
        self.run("ZADD", self.keys.due, "XX", "LT", millis(self.now), job)

    def drop_job(self, job: str) -> None:
        self.run("DEL", self.keys.job(job))
        self.run("ZREM", self.keys.due, job)
