"""Plays a program's steps on a bare and a guarded copy of a store, and compares them after each."""

import contextlib
import json
import os
import re
import tempfile
import uuid
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from tests.twins.clock import Clock
from tests.twins.differences import Differences
from tests.twins.guards import finish_late_work
from tests.twins.stores.base import TEXTS, Reply

GUARDED, DIRECT, OPERATOR = "guarded", "direct", "operator"


class Step(NamedTuple):
    who: str
    """The client with the guard, the one without it, or the operator, who waits, restarts and restores."""
    name: str
    arguments: dict
    store: int = 0


class Finding(Exception):
    def __init__(self, kind, detail):
        super().__init__(f"{kind}\n{detail}")
        self.kind = kind


def _brief(value):
    return text if len(text := repr(value)) < 400 else f"{text[:400]}..."


class Twins:
    """Two copies of one store. The bare one gets the calls of both clients."""

    def __init__(self, kind, servers, homes, exits, used):
        self.bare, self.guarded = (kind(servers, home, exits) for home in homes)
        self._differences, self._backups = Differences(used), []
        self._running = exits.enter_context(contextlib.ExitStack())
        self.restart()

    def restart(self):
        self._running.close()
        self.guard = self._running.enter_context(self.guarded.guard())

    def call(self, step, minute):
        is_guarded, arguments = step.who == GUARDED, dict(step.arguments)
        built_on, replaced = self.bare.builds_on(step.name, arguments), self.bare.replaces(step.name, arguments)
        repeats, rows_in_scope = self.bare.repeats(step.name, arguments), self.bare.rows_in_scope(step.name, arguments)
        if is_guarded and (self._differences.rules_out_editing(built_on) or self._differences.is_ambiguous(repeats)):
            return
        ttl = None if self.bare.holds_ttls else arguments.pop("ttl", None)
        # The guard refuses a TTL that would be lost in an older record, so a program asks for none.
        ttl = ttl if is_guarded and built_on <= replaced else None
        before = self.guarded.records()
        client = self.guard.client if is_guarded else self.guarded.direct
        reply = _reply(self.guarded, client, step.name, arguments | ({"ttl": ttl} if ttl else {}))
        after = self.guarded.records()
        is_excused = self._differences.excuses_refusal(reply, self.bare.is_dropped_for_another(step.name, arguments))
        if is_excused and after == before:
            return
        expected = _reply(self.bare, self.bare.direct, step.name, arguments)
        if not is_excused:
            self._compare_replies(step, expected, reply)
        if not is_guarded:
            self._differences.after_direct_call(before, after)
            return
        if self.bare.reads_renew and arguments.get("refresh_ttl", True):
            self._differences.after_guarded_read({id for row in reply.rows for id in row.ids}, before, minute)
        self._differences.after_deleting(self.bare.names_to_delete(step.name, arguments) - after.keys())
        self._differences.after_repeating(repeats)
        self._differences.after_sending(self.bare.messages_of(step.name, arguments), ttl, minute)
        self._differences.after_deleting_a_scope(rows_in_scope)
        self._differences.after_guarded_call(before, after, replaced, ttl, minute)

    def _compare_replies(self, step, expected, reply):
        both = f"bare:    {_brief(expected[:2])}\nguarded: {_brief(reply[:2])}"
        if refusal := re.search(r"(?:Refused|memwarden): (\w+)", str(reply.value)):
            raise Finding(f"{step.name} is refused as {refusal[1]}", both)
        if expected.value != reply.value:
            raise Finding(f"{step.name} gives another result", both)
        missing, present = self._differences.missing(expected.rows, reply.rows, step.who == GUARDED)
        if missing:
            raise Finding("a record is hidden", f"missing: {_brief(missing)}")
        # The places of hidden rows may be filled with the next best.
        rows = reply.rows[: len(present)] if reply.is_top and len(present) < len(expected.rows) else reply.rows
        if list(rows) != present:
            raise Finding(f"{step.name} gives other rows", both)

    def back_up(self):
        self._backups = [(copy, copy.records()) for copy in (self.bare, self.guarded)]

    def restore(self):
        before = self.guarded.records()
        for copy, records in self._backups:
            for id, record in records.items():
                copy.put_back(id, record.backup)
        self._differences.after_direct_call(before, self.guarded.records())

    def compare(self, minute):
        def is_served(id):
            return self.guarded.serves(self.guard.client, id)

        if kept := self._differences.expire(self.bare, self.guarded, is_served, minute):
            raise Finding("a record outlives its TTL", _brief(kept))
        bare, guarded = ({id: r.body for id, r in copy.records().items()} for copy in (self.bare, self.guarded))
        if lost := bare.keys() - guarded.keys():
            raise Finding("a record is lost", _brief({id: bare[id] for id in sorted(lost)}))
        if bare != guarded:
            ids = [id for id in guarded if bare.get(id) != guarded[id]]
            raise Finding("the contents differ", f"id, bare, guarded: {[(i, bare.get(i), guarded[i]) for i in ids]}")
        missing, _ = self._differences.missing(self.bare.other_rows(), self.guarded.other_rows(), is_guarded=False)
        if missing:
            raise Finding("a row beside the records is lost", _brief(missing))
        for line in self.guard.log().splitlines():
            if '_crashed"' in line:
                raise Finding("the guard crashed", line)
            if any(text in line for text in TEXTS):
                raise Finding("the log has memory text", line)


def _reply(copy, client, name, arguments):
    try:
        # A copy, since a store may keep the caller's own objects.
        return getattr(copy, name)(client, **json.loads(json.dumps(arguments)))
    except Exception as error:
        return Reply(f"raises {type(error).__name__}: {error}")


class Program:
    """Has a home and a working directory of its own, so a guard's default data directory starts empty."""

    def __init__(self, kind, servers, used, is_logged=False):
        self._kind, self._servers, self._used, self._is_logged = kind, servers, used, is_logged
        self._exits, self._clock, self._twins = contextlib.ExitStack(), Clock(), {}
        self._home = Path(self._exits.enter_context(tempfile.TemporaryDirectory(prefix="twins-")))
        self._exits.enter_context(mock.patch.dict(os.environ, HOME=str(self._home)))
        self._exits.enter_context(contextlib.chdir(self._home))
        self.steps = []

    def play(self, step):
        self.steps.append(step)
        try:
            self._play(step)
        finally:
            if self._is_logged:
                lines = [line for twins in self._twins.values() for line in twins.guard.new_lines()]
                print(json.dumps(step), *lines, sep="\n    ", flush=True)

    def _play(self, step):
        if step.who == OPERATOR:
            getattr(self, step.name)(**step.arguments)
        else:
            self._twins_of(step.store).call(step, self._clock.minute)
        for twins in self._twins.values():
            twins.guard.finish_prompt_work()
            twins.compare(self._clock.minute)

    def _twins_of(self, store):
        if store not in self._twins:
            homes = [self._home / f"t{uuid.uuid4().hex[:12]}" / side for side in ("bare", "guarded")]
            for home in homes:
                home.mkdir(parents=True)
            self._twins[store] = Twins(self._kind, self._servers, homes, self._exits, self._used)
        return self._twins[store]

    def wait(self, minutes):
        self._clock.wait(minutes)
        if not finish_late_work([twins.guard for twins in self._twins.values()]):
            raise Finding("late work does not end", "")

    def restart(self, directory):
        (self._home / directory).mkdir(exist_ok=True)
        os.chdir(self._home / directory)
        for twins in self._twins.values():
            twins.restart()

    def back_up(self):
        for twins in self._twins.values():
            twins.back_up()

    def restore(self):
        for twins in self._twins.values():
            twins.restore()

    def ending(self):
        """Steps that show what is hidden now, and what the rechecks and deadlines still to come will do."""
        reads = [Step(GUARDED, *call, store) for store in sorted(self._twins) for call in self._kind.READ_ALL]
        waits = [Step(OPERATOR, "wait", {"minutes": minutes}) for minutes in (2, 12, 4 * 24 * 60)]
        return [*reads, *waits, *reads]

    def close(self):
        self._exits.close()
