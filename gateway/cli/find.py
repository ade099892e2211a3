"""`memwarden find`: what is held on a subject, as a table or as an export."""

import json
from collections.abc import Iterable
from typing import Any

import typer
from rich.table import Table

from gateway.cli.admin_client import Admin, AdminUrl, AsJson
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
from gateway.cli.terminal import err, fail, out, plain, print_json
from gateway.cli.together import TenantNames, Tenants
from gateway.rules.selections import values_in

_LONGEST_TEXT = 80


def find(
    subject: Subject = None,
    scope: Scopes = None,
    text: WithText = None,
    of_type: OfType = None,
    older_than: OlderThan = None,
    tenant: TenantNames = None,
    actor: Actor = None,
    vendor_header: VendorHeaders = None,
    as_json: AsJson = False,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """List what is held on a subject or in a scope. With --json, the records whole."""
    require_selection(body := selection_body(subject, scope, text, of_type, older_than))
    tenants = Tenants(Admin(admin, config, data_dir), tenant)
    export = _export(tenants, body | action_body(actor, vendor_header), echo=as_json)
    parts = tenants.parts_in(export)
    for found in parts:
        if tenants.are_several:
            (err if as_json else out).print(f"Tenant {found['store']}:")
        if not found.get("unreachable"):
            _show(found, body, as_json)
    _conclude(tenants, export["decision"], parts, is_of_a_subject=subject is not None)


def _show(found: dict[str, Any], body: dict[str, Any], as_json: bool) -> None:
    if not (found["records"] or found["rows"]):
        err.print(nothing_matches(body, found["near"]))
    elif not as_json:
        if found["records"]:
            out.print(_table(found["records"]), soft_wrap=False)
        rows = f", and {len(found['rows'])} row(s) in storage surfaces" if found["rows"] else ""
        out.print(f"{len(found['records'])} record(s){rows}. --json gives all of it whole.")
    if found["out_of_reach"]:
        err.print(beyond_reach(found["out_of_reach"]))
    for line in not_covered(found["not_covered"]):
        err.print(line)


def _conclude(tenants: Tenants, decision: str, parts: list[dict[str, Any]], *, is_of_a_subject: bool) -> None:
    for found in parts:
        if found.get("unreachable"):
            fail(f"tenant {found['store']} could not be searched. {found['unreachable']}")
    if is_empty := not any(found["records"] or found["rows"] for found in parts):
        err.print(how_to_certify(tenants.names, decision))
    for found in parts:
        if found["incomplete"]:
            fail(f"the list may be incomplete: {found['incomplete']}")
    if any(found["not_covered"] for found in parts) or (is_empty and is_of_a_subject):
        raise typer.Exit(1)


def _export(tenants: Tenants, body: dict[str, Any], *, echo: bool) -> dict[str, Any]:
    """With a row of the table in place of each record."""
    if not tenants.are_several:
        with tenants.gateway.stream("POST", f"{tenants.path}/exports", json=body) as response:
            return _read_export(response.iter_lines(), echo=echo)
    export: dict[str, Any] = tenants.call("POST", "exports", body)
    if echo:
        print_json(export)
    return export | {"parts": [part | {"records": [*map(_row, part.get("records", ()))]} for part in export["parts"]]}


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
