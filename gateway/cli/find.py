"""`memwarden find`: what is held on a subject, as a table or as an export."""

import json
from collections.abc import Iterable
from typing import Any

import typer
from rich.table import Table

from gateway.cli.admin_client import Admin, AdminUrl, AsJson, TenantName
from gateway.cli.options import Config, DataDir
from gateway.cli.records import Actor, VendorHeaders, action_body
from gateway.cli.selections import (
    OfType,
    OlderThan,
    Scopes,
    Subject,
    WithText,
    beyond_reach,
    how_to_certify,
    not_covered,
    nothing_matches,
    require_selection,
    selection_body,
)
from gateway.cli.terminal import err, fail, out, plain
from gateway.rules.selections import values_in

_LONGEST_TEXT = 80


def find(
    subject: Subject = None,
    scope: Scopes = None,
    text: WithText = None,
    of_type: OfType = None,
    older_than: OlderThan = None,
    tenant: TenantName = None,
    actor: Actor = None,
    vendor_header: VendorHeaders = None,
    as_json: AsJson = False,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """List what is held on a subject or in a scope. With --json, the records whole."""
    require_selection(body := selection_body(subject, scope, text, of_type, older_than))
    gateway = Admin(admin, config, data_dir)
    path = gateway.path_of(tenant)
    with gateway.stream("POST", f"{path}/exports", json=body | action_body(actor, vendor_header)) as response:
        found = _read_export(response.iter_lines(), echo=as_json)
    is_empty = not (found["records"] or found["rows"])
    if not (as_json or is_empty):
        if found["records"]:
            out.print(_table(found["records"]), soft_wrap=False)
        rows = f", and {len(found['rows'])} row(s) in storage surfaces" if found["rows"] else ""
        out.print(f"{len(found['records'])} record(s){rows}. --json gives all of it whole.")
    if is_empty:
        err.print(nothing_matches(body, found["near"]))
        err.print(how_to_certify(path.rpartition("/")[2], found["decision"]))
    if found["out_of_reach"]:
        err.print(beyond_reach(found["out_of_reach"]))
    for line in not_covered(found["not_covered"]):
        err.print(line)
    if found["incomplete"]:
        fail(f"the list may be incomplete: {found['incomplete']}")
    raise typer.Exit(1 if found["not_covered"] or (is_empty and subject is not None) else 0)


def _read_export(lines: Iterable[str], *, echo: bool) -> dict[str, Any]:
    """Of each record, only its row of the table is kept."""
    rows: list[tuple[str, ...]] = []
    for line in lines:
        if echo:
            typer.echo(line)
        if line.startswith("]"):
            export: dict[str, Any] = json.loads('{"records": [' + line)
            return export | {"records": rows}
        if not line.endswith("["):
            rows.append(_row(json.loads(line.removesuffix(","))))
    return fail("the export was cut off")


def _row(record: dict[str, Any]) -> tuple[str, ...]:
    text = plain(" · ".join(values_in(record["text"] or ""))[: _LONGEST_TEXT + 1])
    state = [record["state"], record["kept_by"] == "gateway" and "sealed copy", record["legal_hold"] and "held"]
    shortened = text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
    return plain(record["id"]), ", ".join(filter(None, state)), (record["written"] or "")[:10], shortened


def _table(rows: list[tuple[str, ...]]) -> Table:
    table = Table(box=None, pad_edge=False)
    for name in ("ID", "STATE", "WRITTEN", "TEXT"):
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table
