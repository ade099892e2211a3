"""The report of a scan, as one document. The terminal, `--json` and the HTML page all show this."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from gateway.vendors.storage.scan.results import Finding, Scan
from gateway.vendors.storage.scan.targets import is_postgres

Report = dict[str, Any]
EXIT_CODES = {"clean": 0, "found": 1, "incomplete": 2}
_BEYOND_A_SEARCH = (
    "Paraphrases, embeddings and the terms of full-text indexes",
    "Text that is encoded, compressed or encrypted inside a larger value, or unmarked in a few rows",
    "Backups, replicas and the disk's own free blocks",
)
_BEYOND_POSTGRES = "Postgres's dead rows, statistics and write-ahead log"
_BEYOND_THE_SCHEMAS = "Other tables, free space and logs, which a scan with --text or --subject searches"
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def report_of(scans: Sequence[Scan], looked_for: Sequence[str], now: float) -> Report:
    """`looked_for` has a label for each needle, in place of its value."""
    result = "found" if any(scan.findings for scan in scans) else "clean"
    return {
        "result": "incomplete" if any(scan.unsearched for scan in scans) else result,
        "scanned_at": _timestamp(now),
        "looked_for": list(looked_for),
        "targets": [
            {"target": scan.target, "schemas": scan.schemas, "tables": scan.tables, "files": scan.files}
            for scan in scans
        ],
        "findings": [_finding(finding, looked_for, now) for scan in scans for finding in scan.findings],
        "unsearched": [asdict(each) for scan in scans for each in scan.unsearched],
        "not_checked": _not_checked(scans) if looked_for else [_BEYOND_THE_SCHEMAS],
    }


def _not_checked(scans: Sequence[Scan]) -> list[str]:
    if any(is_postgres(scan.target) for scan in scans):
        return [_BEYOND_POSTGRES, *_BEYOND_A_SEARCH]
    return list(_BEYOND_A_SEARCH)


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _finding(finding: Finding, looked_for: Sequence[str], now: float) -> dict[str, Any]:
    return {
        "kind": finding.kind.value,
        "meaning": finding.kind.meaning,
        "source": finding.source,
        "place": finding.place,
        "value": None if finding.needle is None else looked_for[finding.needle],
        "count": finding.count,
        "age": None if finding.oldest is None else max(round(now - finding.oldest), 0),
        "ids": finding.ids,
        "advice": finding.kind.advice,
    }


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def age_of(finding: dict[str, Any]) -> str:
    if (age := finding["age"]) is None:
        return ""
    unit, size = next((each for each in _UNITS if age >= each[1]), _UNITS[-1])
    return counted(age // size, unit)


def extent_of(targets: Sequence[dict[str, Any]]) -> str:
    tables, files = (sum(target[name] for target in targets) for name in ("tables", "files"))
    parts = [counted(count, noun) for count, noun in ((tables, "table"), (files, "file")) if count]
    schemas = dict.fromkeys(schema for target in targets for schema in target["schemas"])
    return (" and ".join(parts) or "nothing") + (f" ({', '.join(schemas)})" if schemas else "")


def summary_of(report: Report) -> str:
    found, unsearched = len(report["findings"]), len(report["unsearched"])
    if unsearched:
        return f"Incomplete: {counted(unsearched, 'part')} could not be searched. {counted(found, 'finding')} so far."
    return f"{counted(found, 'finding')}." if found else "Nothing was found."


def next_steps(report: Report) -> dict[str, str]:
    """Each step once, under the findings that call for it."""
    meanings: dict[str, dict[str, None]] = {}
    for finding in report["findings"]:
        meanings.setdefault(finding["advice"], {})[finding["meaning"]] = None
    return {"; ".join(each): step for step, each in meanings.items()}
