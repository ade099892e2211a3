"""`memwarden scan`: what a database still holds, read with no gateway and no Redis."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from rich.table import Table
from rich.text import Text

from gateway.cli.terminal import err, out, plain, print_json
from gateway.tools.scan_page import DOCTYPE, page_of
from gateway.tools.scan_report import EXIT_CODES, Report, age_of, extent_of, next_steps, report_of, summary_of
from gateway.vendors.storage.scan.needles import Needle
from gateway.vendors.storage.scan.results import Progress, Scan, no_progress
from gateway.vendors.storage.scan.search import search

_UUID_LENGTH = 36


def scan(
    targets: Annotated[
        list[str], typer.Argument(metavar="TARGET...", help="A SQLite file, a directory or a postgresql:// URL.")
    ],
    text: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="Look for this text, in any case. Repeatable.")
    ] = None,
    subject: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Look for this name, exactly and as a whole word.")
    ] = None,
    subject_key: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="The field of a thread's metadata that names its owner, if not user_id."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also save the report as one HTML page.")
    ] = None,
) -> None:
    """Report what the databases of LangGraph, Mem0 and Chroma should no longer hold, or where a value occurs in any
    database. It only reads, and prints no memory text.

    Exits with 0 if it finds nothing, 1 if it does, and 2 if it could not read everything.
    """
    needles = _needles(text or [], subject or [])
    if subject_key is not None and (needles or not re.fullmatch(r"\w+", subject_key)):
        _refuse("--subject-key is a field's name, like customer_id, for a scan with no --text or --subject")
    if output is not None:
        _check_output(output)
    with _progress() as progress:
        if needles:
            scans = [search(target, list(needles.values()), progress) for target in dict.fromkeys(targets)]
        else:
            scans = _residue(list(dict.fromkeys(targets)), subject_key, progress)
    report = report_of(scans, list(needles), time.time())
    (print_json if as_json else _print)(report)
    if output is not None:
        try:
            output.write_text(page_of(report), encoding="utf-8", errors="backslashreplace")
        except OSError as error:
            _refuse(f"cannot write {output}: {error.strerror}")
        err.print(f"Saved {plain(output)}")
    raise typer.Exit(EXIT_CODES[report["result"]])


def _refuse(message: object) -> NoReturn:
    """Not with 1, which says that something was found."""
    err.print(f"error: {plain(message)}")
    raise typer.Exit(2)


def _needles(texts: list[str], subjects: list[str]) -> dict[str, Needle]:
    """By the labels that stand for them in the report."""
    try:
        return {
            f"{label} {number}" if len(values) > 1 else label: needle(value)
            for label, values, needle in (("text", texts, Needle), ("subject", subjects, Needle.subject))
            for number, value in enumerate(values, 1)
        }
    except ValueError as error:
        _refuse(error)


def _check_output(output: Path) -> None:
    """Before the scan, which may be long. `-o *.db` must not cost a database."""
    try:
        output.absolute().parent.stat()
        if output.is_file():
            with output.open("rb") as file:
                if not DOCTYPE.encode().startswith(file.read(len(DOCTYPE)).lower()):
                    _refuse(f"{output} exists and is not an HTML page, so it is not overwritten")
    except OSError as error:
        _refuse(f"cannot write {output}: {error.strerror}")


def _residue(targets: list[str], subject_key: str | None, progress: Progress) -> list[Scan]:
    # These load pydantic, which takes longer than a search of a small file.
    from gateway.vendors.profile.model import load_profile
    from gateway.vendors.storage.scan.residue import find_residue

    key = subject_key or load_profile("langgraph").kind("thread").subject_key
    assert key is not None
    return [find_residue(target, key, progress) for target in targets]


@contextmanager
def _progress() -> Iterator[Progress]:
    if not err.file.isatty():
        yield no_progress
        return
    with err.status("Opening") as status:
        yield lambda place, done: status.update(Text(f"Reading {plain(place)}" + (f" {done:.0%}" if done else "")))


def _print(report: Report) -> None:
    for source, findings in groupby(report["findings"], key=lambda finding: finding["source"]):
        out.print(plain(source), style="bold")
        out.print(_table(list(findings), by_value=bool(report["looked_for"])), soft_wrap=False)
        out.print()
    for what, step in next_steps(report).items():
        out.print(Text.assemble((f"{what}: ", "bold"), step), end="\n\n", soft_wrap=False)
    for each in report["unsearched"]:
        where = ", ".join(filter(None, (each["source"], each["place"])))
        err.print(f"not searched: {plain(where)}: {each['reason']}")
    # Where nothing could be opened, the line above says it all.
    has_read = any(each["tables"] or each["files"] for each in report["targets"])
    if has_read or report["findings"] or not report["unsearched"]:
        out.print(f"Read {extent_of(report['targets'])}. {summary_of(report)}")
    if report["result"] == "clean":
        out.print(f"Not checked: {'. '.join(report['not_checked'])}.", style="dim", soft_wrap=False)


def _table(findings: list[dict[str, Any]], *, by_value: bool) -> Table:
    ids = [plain(each["ids"][0]) if each["ids"] else "" for each in findings]
    table = Table(box=None, pad_edge=False)
    table.add_column("COUNT", justify="right")
    for name in ("WHAT", "WHERE", "VALUE" if by_value else "OLDEST"):
        table.add_column(name, overflow="fold")
    # An id is copied, so it should stay on one line.
    width = min(max(map(len, ["FIRST", *ids])), _UUID_LENGTH)
    table.add_column("FIRST", overflow="fold", width=width if out.file.isatty() else None)
    for each, id in zip(findings, ids, strict=True):
        table.add_row(f"{each['count']:,}", each["meaning"], plain(each["place"]), each["value"] or age_of(each), id)
    return table
