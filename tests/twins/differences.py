"""Every way in which a guarded store may differ from a bare one. Anything else is a finding."""

from collections import defaultdict
from dataclasses import dataclass
from enum import Enum
from typing import Any


class Intended(Enum):
    TTL_HELD = "A TTL that the store cannot hold is held by the guard, which deletes the record."
    TTL_IN_DOUBT = (
        "If the other client has touched a record under such a TTL, and it still has the identity of that write, "
        "it may be deleted or hidden at the deadline."
    )
    EXPIRED_BEFORE_SWEEP = "A row past the store's own expiry is not served, and may go before the store's sweep."
    BROUGHT_BACK = (
        "A record that the other client brings back with the identity of a forgotten or expired one may be hidden, "
        "so a program does not edit it through the guard. It is never deleted."
    )
    DROPPED_WRITE = "A write that the store would drop, since another owner's record has its id, may be refused."
    DANGLING = "A relation is not served while one of its ends is a forgotten or expired record that is still gone."
    HISTORY_GOES = (
        "A forgotten or expired record's history, and the messages that it came from or that quote it, go with it. "
        "So do the history and messages of a scope that is deleted whole, and the messages of a write whose TTL ends."
    )


@dataclass
class Deadline:
    ttl: int
    minute: int
    identity: Any
    is_in_doubt: bool = False


class Differences:
    """Follows one pair of copies, to know where each intended difference applies. It never asks the guard's index."""

    def __init__(self, used):
        self._used = used
        self._versions = defaultdict(list)
        self._ended = defaultdict(list)
        """For each id, the identities of its versions up to its last forget or expiry."""
        self._deadlines = {}
        self._brought_back, self._gone = set(), set()
        self._of_deleted_scopes = []
        self._message_deadlines, self._expired_messages = [], []

    def after_guarded_call(self, before, after, replaced, ttl, minute):
        """`ttl` is one that the store cannot hold."""
        for id in before.keys() - after.keys():
            self._end(id)
        for id, record in after.items():
            is_new = id in replaced or id not in before
            if not is_new and record.identity == before[id].identity:
                continue
            self._brought_back.discard(id)
            self._gone.discard(id)
            self._versions[id].append(record.identity)
            self._ended[id] = [identity for identity in self._ended[id] if identity != record.identity]
            deadline = self._deadlines.pop(id, None)
            if is_new and ttl:
                self._deadlines[id] = Deadline(ttl, minute + ttl, record.identity)
            elif not is_new and deadline and deadline.identity == before[id].identity:
                # A partial update keeps the deadline.
                deadline.identity = record.identity
                self._deadlines[id] = deadline

    def after_deleting(self, ids):
        """A forget ends every version so far, also of a record that the other client has deleted already."""
        for id in ids:
            self._end(id)

    def is_ambiguous(self, repeats):
        """Where several records could take a repeated write in, nothing says whose TTL it ends."""
        return any(len(ids) > 1 and ids <= self._deadlines.keys() for ids in repeats)

    def after_repeating(self, repeats):
        """What is stated again with no TTL must last, so one record that holds it must."""
        for ids in repeats:
            if ids <= self._deadlines.keys():
                del self._deadlines[min(ids)]

    def after_deleting_a_scope(self, rows):
        self._of_deleted_scopes += [row.data for row in rows]

    def after_sending(self, messages, ttl, minute):
        self._message_deadlines += [(message, minute + ttl) for message in messages if ttl]

    def after_guarded_read(self, ids, records, minute):
        """For a read that renews TTLs."""
        for id in ids & self._deadlines.keys() & records.keys():
            if (deadline := self._deadlines[id]).identity == records[id].identity:
                deadline.minute = minute + deadline.ttl

    def after_direct_call(self, before, after):
        for id in before.keys() | after.keys():
            old, new = before.get(id), after.get(id)
            if old and new and (old.identity, old.body) == (new.identity, new.body):
                continue
            if id in self._deadlines:
                self._deadlines[id].is_in_doubt = True
            self._brought_back.discard(id)
            if old and not new and self._ended[id]:
                self._gone.add(id)
            if new:
                self._gone.discard(id)
                self._versions[id].append(new.identity)
            if new and new.identity in self._ended[id]:
                self._brought_back.add(id)

    def expire(self, bare, guarded, is_served, minute):
        """Takes from the bare copy what has expired. Gives the ids of those that the guard has wrongly kept."""
        records, kept = guarded.records(), []
        self._expired_messages = [message for message, deadline in self._message_deadlines if deadline <= minute]
        for id, record in bare.records().items():
            if record.is_expired:
                self._used[Intended.EXPIRED_BEFORE_SWEEP] += 1
                kept += [id] if is_served(id) else []
                self._end(id)
                # In place of the store's sweep.
                bare.remove(id)
                guarded.remove(id)
        for id, deadline in list(self._deadlines.items()):
            if deadline.minute > minute:
                continue
            del self._deadlines[id]
            self._ended[id].append(deadline.identity)
            if id not in bare.records() or self._versions[id][-1] != deadline.identity:
                continue
            self._used[Intended.TTL_IN_DOUBT if deadline.is_in_doubt else Intended.TTL_HELD] += 1
            if id not in records:
                self._end(id)
                bare.remove(id)
            elif deadline.is_in_doubt:
                self._brought_back.add(id)
            else:
                kept.append(id)
        return kept

    def _end(self, id):
        self._ended[id] = list(self._versions[id])
        self._gone.add(id)
        self._deadlines.pop(id, None)
        self._brought_back.discard(id)

    def rules_out_editing(self, ids):
        if is_ruled_out := bool(ids & self._brought_back):
            self._used[Intended.BROUGHT_BACK] += 1
        return is_ruled_out

    def excuses_refusal(self, reply, is_dropped_for_another):
        if is_excused := is_dropped_for_another and "merged_into_wider_record" in str(reply.value):
            self._used[Intended.DROPPED_WRITE] += 1
        return is_excused

    def _excuse_for(self, row, is_guarded):
        ended = [*self._of_deleted_scopes, *self._expired_messages]
        if row.is_history and (row.data in ended or any(self._ended[id] for id in row.ids)):
            return Intended.HISTORY_GOES
        if is_guarded and self._brought_back.intersection(row.ids):
            return Intended.BROUGHT_BACK
        if is_guarded and len(row.ids) == 2 and not row.is_history and self._gone.intersection(row.ids):
            return Intended.DANGLING
        return None

    def missing(self, bare_rows, rows, is_guarded):
        """The bare copy's rows that `rows` lacks with no excuse, and those that it does have, in order."""
        left, missing, present = list(rows), [], []
        for row in bare_rows:
            if row in left:
                left.remove(row)
                present.append(row)
            elif excuse := self._excuse_for(row, is_guarded):
                self._used[excuse] += 1
            else:
                missing.append(row)
        return missing, present
