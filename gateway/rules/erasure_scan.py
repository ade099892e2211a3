"""An erasure's second witness: which texts a scan looks for, and what its findings mean."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from gateway.rules.coverage import Doubt, Gap
from gateway.rules.scope import Labels
from gateway.rules.selections import Facts, is_within, values_in
from gateway.rules.stored import Stored
from gateway.rules.text import is_marker
from gateway.rules.verdicts import Reason

_FEWEST_BYTES = 12
_FEWEST_BYTES_OF_A_CODE, _DIGITS_OF_A_CODE = 8, 4
_MOST_CHARACTERS = 1000
_COMMON_FROM = 3
"""Other records. With fewer, a copy elsewhere is too likely to be this person's to pass over it."""
# What programs write beside a person's words: numbers, times, generated ids and the names of constants.
_NO_PERSONS_TEXT = re.compile(
    r"-?\d+(\.\d+)?(e[-+]?\d+)?|\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[-+][\d:]+)?)?"
    r"|\S*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\S*|[a-z]+([_.][a-z]+)+"
)
_NOT_UTF8 = re.compile("[\ud800-\udfff]")
_DELETE_IT = (
    "The gateway does not know this table, and has left it as it is. Delete those rows through the application "
    "that owns it, and then settle copies_in_tables."
)
_IT_STAYED = "The store's API no longer gives them. Delete those rows, and then settle copies_in_tables."
_LET_IT_READ = "Run memwarden scan on it once it can be read. To go without the scan, set erasure_scan to false."


class ScanState(StrEnum):
    DONE = "done"
    SWITCHED_OFF = "switched_off"
    NO_DATABASE = "no_database"
    NO_TEXT = "no_text"


class ErasedText(NamedTuple):
    text: str
    address: frozenset[str]
    """The parts of its record's address."""


class Rows(NamedTuple):
    """The live rows that have one text in one column."""

    text: str
    place: str
    number: int
    owners: Mapping[frozenset[str], str] | None
    """In one of the store's own tables: for the values of some rows' keys, the one that says whose the row is."""


class Bytes(Stored, kw_only=True):
    """Copies outside any live row, which no query shows."""

    place: str
    count: int
    advice: str


class Searched(NamedTuple):
    """What the scan of one database gave."""

    database: str
    tables: int = 0
    rows: Sequence[Rows] = ()
    copies: Sequence[tuple[str, Bytes]] = ()
    """Each with its text."""
    has_bytes: bool = False
    """Its files were searched too."""
    unsearched: Sequence[str] = ()
    failure: str | None = None
    """Why it could not be searched as a whole."""


class ScanReport(Stored, kw_only=True):
    """It is stored and signed, so it holds no text and no row's key."""

    state: ScanState
    texts: int = 0
    too_short: int = 0
    too_common: int = 0
    tables: dict[str, int] = {}
    """By database, how many were searched."""
    rows: int = 0
    """Those that make the erasure `partial`."""
    in_other_records: int = 0
    """Rows of the store's own tables that have an erased text, and belong to other records. They stay."""
    files: list[str] = []
    """The databases whose bytes were searched."""
    in_bytes: list[Bytes] = []
    unsearched: list[str] = []


def as_claim(report: ScanReport) -> dict[str, Any]:
    """With every field, as a receipt gives it under `scan`."""
    in_bytes = [{"place": each.place, "count": each.count, "advice": each.advice} for each in report.in_bytes]
    names = ("state", "texts", "too_short", "too_common", "tables", "rows", "in_other_records", "files")
    return {name: getattr(report, name) for name in names} | {"in_bytes": in_bytes}


def texts_in(content: str, names: Collection[str]) -> tuple[list[str], int]:
    """Those that a copy could be told by, and how many others it has. `names` say whose the record is."""
    values = {value.strip() for value in values_in(content)} - {*names, ""} if not is_marker(content) else set()
    telling = sorted(filter(_is_telling, values))
    # Texts from one template differ at their ends.
    return [text[-_MOST_CHARACTERS:] for text in telling], len(values) - len(telling)


def _is_telling(text: str) -> bool:
    if _NO_PERSONS_TEXT.fullmatch(text[:100]) or _NOT_UTF8.search(text):
        return False
    is_a_code = sum(map(str.isdigit, text[:_FEWEST_BYTES])) >= _DIGITS_OF_A_CODE
    return len(text.encode()) >= (_FEWEST_BYTES_OF_A_CODE if is_a_code else _FEWEST_BYTES)


def judge_scan(
    erased: Iterable[ErasedText], too_short: int, databases: Sequence[Searched], *, all_are_gone: bool
) -> tuple[ScanReport, list[Gap]]:
    """`all_are_gone` is false if a record's own verdict already says that it is not. A retry can mend that one."""
    addresses: dict[str, list[frozenset[str]]] = {}
    for text, address in erased:
        addresses.setdefault(text, []).append(address)
    rows = [each for database in databases for each in database.rows]
    common = {each.text for each in rows if _other_owners(each, addresses[each.text]) >= _COMMON_FROM}
    unknown, stayed = Counter[str](), Counter[str]()
    for each in rows:
        if each.owners is None:
            unknown[each.place] += 0 if each.text in common else each.number
        elif all_are_gone:
            stayed[each.place] += sum(_is_at(key, addresses[each.text]) for key in each.owners)
    gaps = [*_copies_in(unknown, _DELETE_IT), *_copies_in(stayed, _IT_STAYED), *_failures(databases)]
    report = ScanReport(
        state=ScanState.DONE, texts=len(addresses), too_short=too_short, too_common=len(common),
        rows=unknown.total() + stayed.total(),
        in_other_records=sum(_in_other_records(each, addresses[each.text]) for each in rows if each.text not in common),
    )  # fmt: skip
    _note_what_was_searched(report, databases)
    return report, gaps


def copies_found_earlier(noted: Mapping[str, Sequence[Labels]], asked: Sequence[Labels] | None) -> Doubt:
    """`noted` has the scopes of the erasure that found each. It counts for a wider request, and for a narrower one."""
    places = [
        place
        for place, erased in sorted(noted.items())
        if asked is None or is_within(asked, Facts(erased)) or is_within(erased, Facts(asked))
    ]
    name = "copies_in_tables"
    advice = f"Its receipt names the tables. Once those rows are deleted, settle {name}."
    return Doubt(name, "places in which an earlier erasure found copies", advice, places)


def _is_at(key: frozenset[str], addresses: Iterable[frozenset[str]]) -> bool:
    return any(address <= key for address in addresses)


def _in_other_records(rows: Rows, addresses: Sequence[frozenset[str]]) -> int:
    return 0 if rows.owners is None else rows.number - sum(_is_at(key, addresses) for key in rows.owners)


def _other_owners(rows: Rows, addresses: Sequence[frozenset[str]]) -> int:
    return len({owner for key, owner in (rows.owners or {}).items() if not _is_at(key, addresses)})


def _copies_in(counts: Counter[str], advice: str) -> list[Gap]:
    return [
        Gap(place=f"erased texts in {place}", count=count, advice=advice, reason=Reason.COPY_IN_TABLE)
        for place, count in sorted((+counts).items())
    ]


def _failures(databases: Iterable[Searched]) -> list[Gap]:
    return [
        Gap(place=f"{each.database}, which could not be scanned: {each.failure}", advice=_LET_IT_READ)
        for each in databases
        if each.failure is not None
    ]


def _note_what_was_searched(report: ScanReport, databases: Iterable[Searched]) -> None:
    """A text that a live row has is in the database's bytes for that reason, and so tells nothing there."""
    counts: Counter[tuple[str, str]] = Counter()
    for database in databases:
        if database.failure is None:
            report.tables[database.database] = database.tables
        report.unsearched += database.unsearched
        if database.has_bytes:
            report.files.append(database.database)
        live = {each.text for each in database.rows}
        for text, found in database.copies:
            counts[found.place, found.advice] += 0 if text in live else found.count
    report.in_bytes = [Bytes(place=place, count=count, advice=advice) for (place, advice), count in (+counts).items()]
