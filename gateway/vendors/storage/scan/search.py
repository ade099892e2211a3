"""Where some values occur in a database or in files, whatever the schema."""

import codecs
from collections.abc import Sequence
from pathlib import Path

from gateway.vendors.storage.scan.files import matches_in
from gateway.vendors.storage.scan.free_space import search_free_space
from gateway.vendors.storage.scan.matcher import Matcher
from gateway.vendors.storage.scan.needles import Needle
from gateway.vendors.storage.scan.opaque import RANDOM, looks_random, opacity_of
from gateway.vendors.storage.scan.postgres import open_postgres
from gateway.vendors.storage.scan.results import Finding, Kind, Progress, Scan, no_progress
from gateway.vendors.storage.scan.sqlite import MAGIC, open_sqlite
from gateway.vendors.storage.scan.tables import search_tables
from gateway.vendors.storage.scan.targets import files_of, head_of, is_postgres, new_scan, noting_failure

_FEWEST_JUDGED = 128
"""A shorter file of random bytes is a key."""


def search(target: str, needles: Sequence[Needle], progress: Progress = no_progress, *, keys: int = 0) -> Scan:
    """Looks for all the needles, of which there is at least one, in one pass. What it cannot read is in the result.

    Each finding of live rows gets the keys of up to `keys` of them.

    Never call it on a SQLite file that this process has open, but `search_in_subprocess`. Closing a file drops all of
    a process's POSIX locks on it, SQLite's too.
    """
    scan, matcher = new_scan(target), Matcher(needles)
    with noting_failure(scan, scan.target):
        if is_postgres(target):
            with open_postgres(target) as reader:
                search_tables(reader, matcher, scan, progress, keys)
            return scan
        for path in files_of(target, scan):
            with noting_failure(scan, path):
                if (head := head_of(path)).startswith(MAGIC):
                    _search_sqlite(path, head, matcher, scan, progress, keys)
                else:
                    _search_file(path, head, matcher, scan, progress)
                scan.files += 1
    return scan


def _search_sqlite(path: Path, head: bytes, matcher: Matcher, scan: Scan, progress: Progress, keys: int) -> None:
    findings, rows_read = len(scan.findings), False
    with noting_failure(scan, path), open_sqlite(path, head) as reader:
        tables = scan.tables
        search_tables(reader, matcher, scan, progress, keys)
        rows_read = scan.tables - tables == len(reader.tables)
    live = {finding.needle for finding in scan.findings[findings:]}
    search_free_space(path, matcher, live, scan, progress, rows_read=rows_read)


def _search_file(path: Path, head: bytes, matcher: Matcher, scan: Scan, progress: Progress) -> None:
    if opacity := opacity_of(head):
        scan.skip(str(path), "", f"it is {opacity}")
    elif head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        scan.skip(str(path), "", "its text is in UTF-16")
    elif len(head) >= _FEWEST_JUDGED and looks_random(head):
        scan.skip(str(path), "", f"it is {RANDOM}")
    findings: dict[int, Finding] = {}
    with path.open("rb") as file:
        for needle, offset, _ in matches_in(file, matcher, progress):
            findings.setdefault(needle, Finding(Kind.FILE_BYTES, str(path), needle=needle)).add(f"byte {offset}")
    scan.findings += findings.values()
