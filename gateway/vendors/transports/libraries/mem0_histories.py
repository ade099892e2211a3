"""The history databases of all the processes that share one Mem0 vector store. Each process may have its own."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from gateway import ambient
from gateway.rules.coverage import Doubt, Gap
from gateway.rules.scope import Labels
from gateway.rules.stored import Stored
from gateway.vendors.storage.databases import Database, Session, StorageError, sqlite_file
from gateway.vendors.storage.mem0 import Mem0History, orphaned_history
from gateway.vendors.storage.surface import Row, SavedMessage, Storage, Trace
from gateway.vendors.transports.libraries.library import Host

HISTORIES = "mem0-histories"
"""The topic of the notes that hold each `HistoryFile`."""


class HistoryFile(Stored, kw_only=True):
    id: str
    machine: str
    path: str
    """Empty for a database in memory."""
    change: str = ""
    """New at each start and each write, so that an operator's answer does not cover what came after it."""

    def as_changed(self) -> str:
        return replace(self, change=ambient.unique_hex(8)).dump()


def _identify(session: Session) -> HistoryFile:
    """One path is another file on each machine, and one volume is seen from many. So the file itself must tell."""
    ((mark,),), path = session.run("PRAGMA application_id"), session.run("PRAGMA database_list")[0][2]
    # A copy of a file has its mark too. The file may have been removed while it was open.
    inode = Path(path).stat().st_ino if path and Path(path).exists() else 0
    return HistoryFile(id=f"{mark}-{inode}", machine=socket.gethostname(), path=path)


def mark_history(database: Database) -> HistoryFile:
    """The mark is a number in the file's header, which Mem0 does not use."""
    with database() as session:
        # Processes that start together must agree on it.
        session.run("BEGIN IMMEDIATE")
        if session.run("PRAGMA application_id") == [(0,)]:
            session.run(f"PRAGMA application_id = {int(ambient.unique_hex(8)[:7], 16) + 1}")
        return _identify(session)


def _opened(file: HistoryFile) -> Mem0History | None:
    """None unless this process sees that very file."""
    database = partial(sqlite_file, Path(file.path))
    if file.path:
        with suppress(StorageError, OSError), database() as session:
            return Mem0History(database) if _identify(session).id == file.id else None
    return None


class OtherHistories(Storage):
    """For a policy that names one database. It only tells of the others."""

    name = "mem0_other_histories"
    own_tables = Mem0History.own_tables

    def __init__(self, own: Database, host: Host) -> None:
        super().__init__(own)
        self._host = host

    def doubts(self) -> list[Doubt]:
        return [_out_of_reach(self._others())]

    def _others(self) -> list[HistoryFile]:
        with self.database() as session:
            own = _identify(session).id
        return [HistoryFile.load(note) for name, note in self._host.notes_on(HISTORIES).items() if name != own]


class AllHistories(OtherHistories):
    """This process's own, and each other one that it can open."""

    name = Mem0History.name
    keeps_other_texts = True

    def _reachable(self) -> list[Mem0History]:
        return [Mem0History(self.database), *filter(None, map(_opened, self._others()))]

    def showing(self, traces: Sequence[Trace]) -> set[str]:
        return {found for each in self._reachable() for found in each.showing(traces)}

    def purge(self, traces: Sequence[Trace]) -> None:
        for each in self._reachable():
            each.purge(traces)

    def rows_of(self, ids: Sequence[str]) -> list[Row]:
        return [row for each in self._reachable() for row in each.rows_of(ids)]

    def rows_in(self, scope: Labels, until: float) -> list[Row]:
        return [row for each in self._reachable() for row in each.rows_in(scope, until)]

    def other_texts(self, scope: Labels, ids: Sequence[str], until: float) -> list[tuple[str, Row]]:
        return [found for each in self._reachable() for found in each.other_texts(scope, ids, until)]

    def messages_in(self, scope: Labels, until: float) -> list[SavedMessage]:
        return [message for each in self._reachable() for message in each.messages_in(scope, until)]

    def purge_rows(self, rows: Sequence[Row]) -> None:
        for each in self._reachable():
            each.purge_rows(rows)

    def scrub(self) -> list[Gap]:
        return [gap for each in self._reachable() for gap in each.scrub()]

    def doubts(self) -> list[Doubt]:
        deleted = {memory for each in self._reachable() for memory in each.deleted_memories()}
        return [orphaned_history(deleted), _out_of_reach([each for each in self._others() if _opened(each) is None])]


def _out_of_reach(files: Sequence[HistoryFile]) -> Doubt:
    advice = (
        "Give all processes one history_db_path, or paths on a volume that all of them see. "
        "Once such a file has been deleted or emptied, settle other_histories."
    )
    ids = [f"{each.machine}:{each.path or ':memory:'} ({each.change})" for each in files]
    return Doubt("other_histories", "Mem0 history databases of other processes", advice, ids)
