"""What a scan reports: places, counts and ids, and never a value that was looked for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

SAMPLE_IDS = 5
FREE_BYTES = "free space and logs"
"""The place of a doubt that leaves a database's rows fully searched."""

Progress = Callable[[str, float], None]
"""Is told the table or file that is being read, and roughly which fraction of it is done."""


def no_progress(place: str, fraction: float) -> None:
    pass


class Kind(Enum):
    """The value is a stable code. Each kind says what it counts, and what to do next."""

    meaning: str
    advice: str

    def __new__(cls, code: str, meaning: str = "", advice: str = "") -> "Kind":
        kind = object.__new__(cls)
        kind._value_, kind.meaning, kind.advice = code, meaning, advice
        return kind

    EXPIRED_ITEMS = (
        "expired_items",
        "LangGraph items past their expiry",
        "Call the store's sweep_ttl(), and start_ttl_sweeper() to keep it so. Until then it can serve them.",
    )
    ORPHANED_EMBEDDINGS = (
        "orphaned_embeddings",
        "Embeddings of deleted LangGraph items",
        "Delete the rows of store_vectors whose prefix and key are not in store. "
        "On SQLite, PRAGMA foreign_keys = ON on the store's connection prevents new ones.",
    )
    OWNERLESS_THREADS = (
        "ownerless_threads",
        "LangGraph threads with no owner",
        "No erasure of a person can find them. Give each run its user's id as a string in its metadata, "
        "and delete or attribute these threads. If another key names the owner, give it as --subject-key.",
    )
    DELETED_MEMORIES = (
        "deleted_memories",
        "Deleted Mem0 memories whose text is in the history",
        "Delete the rows of history whose memory_id has a DELETE event. "
        "memwarden does so for each new forget when it can reach this file.",
    )
    MESSAGES_OF_DELETED_MEMORIES = (
        "messages_of_deleted_memories",
        "Raw messages saved with a Mem0 memory that is now deleted",
        "Mem0 puts them into later prompts. They are matched by time, so look at them before you delete them.",
    )
    DELETED_IN_QUEUE = (
        "deleted_in_queue",
        "Writes of deleted Chroma records, still in its queue",
        "Chroma drops them after it next saves the collection's vector index, which takes up to sync_threshold "
        "more writes. To be rid of them now, copy the live records to a new collection and delete the old one.",
    )
    REPLACED_IN_QUEUE = (
        "replaced_in_queue",
        "Earlier texts of Chroma records, still in its queue",
        DELETED_IN_QUEUE[2],
    )
    LIVE_ROWS = ("live_rows", "Live rows", "Delete them through the application that owns the table, and scan again.")
    FREE_SPACE = (
        "free_space",
        "Copies in free space",
        "Run VACUUM, and then PRAGMA wal_checkpoint(TRUNCATE). PRAGMA secure_delete = ON prevents new ones.",
    )
    OUTSIDE_ROWS = ("outside_rows", "Copies in the file that belong to no live row", FREE_SPACE[2])
    WRITE_AHEAD_LOG = (
        "write_ahead_log",
        "Copies in the write-ahead log",
        "Once no live row has the value, run PRAGMA wal_checkpoint(TRUNCATE).",
    )
    REPLACED_PAGES = ("replaced_pages", "Copies in pages that the write-ahead log replaces", WRITE_AHEAD_LOG[2])
    JOURNAL = (
        "journal",
        "Copies in the rollback journal",
        "Open the database and set PRAGMA journal_mode = DELETE. Never remove a journal by hand.",
    )
    FILE_BYTES = ("file_bytes", "Copies in a file", "Find out what writes this file, and remove the value there.")


@dataclass
class Finding:
    kind: Kind
    source: str
    """A file, or a Postgres database."""
    table: str = ""
    """With its schema, on Postgres. Empty for bytes that are in no live row."""
    column: str = ""
    needle: int | None = None
    """Which of the values that were looked for, by position."""
    count: int = 0
    ids: list[str] = field(default_factory=list)
    """The first few, fit to be shown."""
    keys: list[dict[str, bytes]] = field(default_factory=list, repr=False)
    """Of as many live rows as were asked for: the primary key, or else the rowid or ctid, as text or a blob's bytes.

    A key can be memory text itself, as in a cache of prompts, so it is for looking the row up and not for showing.
    """
    oldest: float | None = None

    @property
    def place(self) -> str:
        return f"{self.table}.{self.column}" if self.column else self.table

    def add(self, id: str | None, since: float | None = None) -> None:
        self.count += 1
        if id is not None and len(self.ids) < SAMPLE_IDS and id not in self.ids:
            self.ids.append(id)
        if since is not None and (self.oldest is None or since < self.oldest):
            self.oldest = since


@dataclass(frozen=True)
class Unsearched:
    source: str
    place: str
    """A table, a column, FREE_BYTES, or empty for all of the source."""
    reason: str


@dataclass
class Scan:
    """Of one target. It is clean only if there are no findings and nothing is unsearched."""

    target: str
    findings: list[Finding] = field(default_factory=list)
    unsearched: list[Unsearched] = field(default_factory=list)
    schemas: list[str] = field(default_factory=list)
    """The known schemas that were checked."""
    tables: int = 0
    files: int = 0

    def skip(self, source: str, place: str, reason: str) -> None:
        self.unsearched.append(Unsearched(source, place, reason))


class Unreadable(Exception):
    """Its message names the cause, and never quotes a row or a connection string."""
