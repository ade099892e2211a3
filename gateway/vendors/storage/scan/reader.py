"""What a scan needs of a database."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from gateway.vendors.storage.scan.needles import Needle
from gateway.vendors.storage.scan.results import Progress

SAMPLE_ROWS = 100
SAMPLE_BYTES = 1024


class Table(NamedTuple):
    name: str
    columns: tuple[str, ...]
    schema: str = ""
    key: tuple[str, ...] = ()
    """The columns of its primary key."""

    @property
    def label(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name

    @property
    def sql(self) -> str:
        return f"{quoted(self.schema)}.{quoted(self.name)}" if self.schema else quoted(self.name)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Reader(Protocol):
    """Every method raises Unreadable."""

    source: str
    is_postgres: bool
    tables: list[Table]
    out_of_reach: dict[str, str]
    """The places that hold data and are not among the tables, each with the reason."""

    def select(self, table: Table, columns: str, condition: str) -> Iterator[Any]:
        """The table is called `t`. Writers are not kept waiting, however large it is."""

    def query(self, statement: str, *values: str) -> Iterator[Any]:
        """One statement, with the database's own placeholders."""

    def cells(
        self, table: Table, needles: Sequence[Needle], progress: Progress
    ) -> Iterator[tuple[Any, Sequence[bytes]]]:
        """Rows as their rowid or ctid, and their values. Those with no needle and no signature may be left out."""

    def sample(self, table: Table) -> list[Sequence[bytes]]:
        """The start of each value, in the first rows and in the last."""
