"""Searching every column of every table, with no knowledge of the schema."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from gateway.vendors.storage.scan.matcher import Matcher, Sieve
from gateway.vendors.storage.scan.needles import literal
from gateway.vendors.storage.scan.opaque import SIGNATURES, opacity_of, opacity_of_sample
from gateway.vendors.storage.scan.reader import Reader, Table
from gateway.vendors.storage.scan.results import Finding, Kind, Progress, Scan, Unreadable
from gateway.vendors.storage.scan.sqlite import Locked

# No UTF-8 has these bytes, so no match spans two values.
_SEPARATOR = b"\xfe\xff\xfe"
_BYTES_AT_ONCE = 2**18
_Row = tuple[Any, Sequence[bytes]]


def search_tables(reader: Reader, matcher: Matcher, scan: Scan, progress: Progress, keys: int) -> None:
    """Adds to the scan the live rows that have any of the needles, reading each row once."""
    signatures = Sieve([literal(_SEPARATOR + each) for each in SIGNATURES])
    for place, reason in reader.out_of_reach.items():
        scan.skip(reader.source, place, reason)
    for table in reader.tables:
        try:
            rows = _candidates(reader.cells(table, matcher.needles, progress), matcher, signatures)
            _search_table(reader, table, rows, matcher, scan, keys)
        except Locked:
            raise
        except Unreadable as error:
            scan.skip(reader.source, table.label, str(error))
        else:
            scan.tables += 1


def _search_table(reader: Reader, table: Table, rows: Iterable[_Row], matcher: Matcher, scan: Scan, keys: int) -> None:
    findings: dict[tuple[str, int], Finding] = {}
    marked: Counter[tuple[str, str]] = Counter()
    position_name = "ctid" if reader.is_postgres else "rowid"
    for position, values in rows:
        row = dict(zip(table.columns, values, strict=True))
        key = {column: row[column] for column in table.key} or {position_name: str(position).encode()}
        for column, value in row.items():
            if opacity := opacity_of(value):
                marked[column, opacity] += 1
            for needle in sorted({match.needle for match in matcher.matches(value)}):
                if (finding := findings.get((column, needle))) is None:
                    finding = Finding(Kind.LIVE_ROWS, reader.source, table.label, column, needle)
                    findings[column, needle] = finding
                    scan.findings.append(finding)
                finding.add(None if position is None else f"{position_name} {position}")
                if len(finding.keys) < keys:
                    finding.keys.append(key)
    _note_opaque_columns(reader, table, marked, scan)


def _note_opaque_columns(reader: Reader, table: Table, marked: Counter[tuple[str, str]], scan: Scan) -> None:
    for (column, opacity), count in marked.items():
        scan.skip(reader.source, f"{table.label}.{column}", f"{count:,} value(s) are marked as {opacity}")
    explained = {column for column, _ in marked}
    sample = reader.sample(table)
    for index, column in enumerate(table.columns):
        # In a small table the first rows are the last too, and a value that counts twice looks less random.
        values = list({row[index] for row in sample})
        # Ids are often random or encoded, as those of Mem0's local Qdrant are.
        if column not in explained and column not in table.key and (unmarked := opacity_of_sample(values)):
            scan.skip(reader.source, f"{table.label}.{column}", f"it has values that are {unmarked}")


def _candidates(rows: Iterable[_Row], matcher: Matcher, signatures: Sieve) -> Iterator[_Row]:
    """The rows that are worth a look at each value. One call of a sieve for many rows is what makes a scan fast."""
    for batch, joined in _batches(rows):
        data = _SEPARATOR + _SEPARATOR.join(joined)
        if ends := [*matcher.sieve.ends_in(data), *signatures.ends_in(data)]:
            row_ends = list(accumulate(len(_SEPARATOR) + len(each) for each in joined))
            for index in sorted({bisect_left(row_ends, end) for _, end in ends}):
                yield batch[index]


def _batches(rows: Iterable[_Row]) -> Iterator[tuple[list[_Row], list[bytes]]]:
    batch, joined, size = [], [], 0
    for row in rows:
        batch.append(row)
        joined.append(data := _SEPARATOR.join(row[1]))
        size += len(data) + 64
        if size > _BYTES_AT_ONCE:
            yield batch, joined
            batch, joined, size = [], [], 0
    yield batch, joined
