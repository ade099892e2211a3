"""Clearing a SQLite file of deleted text, which stays in its freed pages and its write-ahead log."""

from collections.abc import Collection

from gateway.rules.coverage import Gap
from gateway.rules.verdicts import Reason
from gateway.vendors.storage import index_list
from gateway.vendors.storage.databases import Database, StorageError

# The application's writes wait while the file is rewritten.
_LARGEST_REWRITE = 32 * 2**20


def scrub(database: Database, name: str, own_tables: Collection[str]) -> list[Gap]:
    """A file with other tables is not rewritten, since that may renumber rows which an application refers to."""
    try:
        with database() as session:
            if session.is_postgres:
                return []
            tables = {table for (table,) in session.run("SELECT name FROM sqlite_master WHERE type = 'table'")}
            ((size,),) = session.run("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            if size <= _LARGEST_REWRITE and tables <= {*own_tables, index_list.TABLE}:
                session.run("VACUUM")
            ((is_blocked, _, _),) = session.run("PRAGMA wal_checkpoint(TRUNCATE)")
    except StorageError:
        is_blocked = True
    if not is_blocked:
        return []
    advice = "The file was in use. Run VACUUM and PRAGMA wal_checkpoint(TRUNCATE) on it."
    return [Gap(place=f"freed pages and the write-ahead log of {name}", advice=advice, reason=Reason.RESIDUE_KEPT)]
