"""`memwarden hold add`, `list` and `release`."""

from typing import Annotated, Any
from urllib.parse import quote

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
    in_words,
    not_covered,
    nothing_matches,
    require_selection,
    selection_body,
)
from gateway.cli.terminal import err, out, plain, print_json
from gateway.cli.together import TenantNames, Tenants

hold = typer.Typer(help="Keep the gateway from destroying some records.", rich_markup_mode=None, no_args_is_help=True)


@hold.command("add")
def add(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Such as the name of the case. It goes in the ledger.")],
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
    """From now on the gateway destroys none of a selection."""
    require_selection(selection := selection_body(subject, scope, text, of_type, older_than))
    tenants, body = Tenants(Admin(admin, config, data_dir), tenant), selection | action_body(actor, vendor_header)
    placed = tenants.call("POST", "holds", body | {"reason": reason})
    if as_json:
        print_json(placed)
    for part in tenants.parts_in(placed):
        if not as_json:
            _tell(part, "stands")
        _tell_its_extent(part, body)


def _tell_its_extent(placed: dict[str, Any], body: dict[str, Any]) -> None:
    if placed["records"] is None:
        err.print("The vendor could not be asked how many records that is.")
    else:
        err.print(
            f"It covers {placed['records']} record(s) now."
            if placed["records"]
            else nothing_matches(body, placed["near"])
        )
    for line in not_covered(placed["not_covered"]):
        err.print(line)
    if placed["forgets_under_way"]:
        err.print(f"{placed['forgets_under_way']} forget(s) that began before it have not ended, and may still delete.")


@hold.command("list")
def list_holds(
    tenant: TenantName = None,
    _vendor_header: VendorHeaders = None,
    as_json: AsJson = False,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """List the holds that stand."""
    gateway = Admin(admin, config, data_dir)
    found = gateway.call("GET", f"{gateway.path_of(tenant)}/holds")
    if as_json:
        return print_json(found)
    table = Table(box=None, pad_edge=False)
    for name in ("HOLD", "SINCE", "ON", "REASON", "BY"):
        table.add_column(name, overflow="fold", no_wrap=name == "HOLD")
    for each in found["holds"]:
        table.add_row(
            each["id"], each["time"][:10], in_words(each["selection"]), plain(each["reason"]), plain(each["actor"])
        )
    return out.print(table if found["holds"] else "No legal hold stands.", soft_wrap=False)


@hold.command("release")
def release(
    hold_id: Annotated[str, typer.Argument(metavar="HOLD", help="Its id, as add and list give it.")],
    tenant: TenantNames = None,
    actor: Actor = None,
    vendor_header: VendorHeaders = None,
    as_json: AsJson = False,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """End a hold. What was due meanwhile then happens."""
    tenants = Tenants(Admin(admin, config, data_dir), tenant)
    released = tenants.call("POST", f"holds/{quote(hold_id, safe='')}/release", action_body(actor, vendor_header))
    if as_json:
        print_json(released)
    for part in () if as_json else tenants.parts_in(released):
        _tell(part, "is released")


def _tell(about: dict[str, Any], state: str) -> None:
    where = f" in {about['store']}" if "store" in about else ""
    out.print(f"Legal hold {about['id']} {state}{where}: {in_words(about['selection'])} ({plain(about['reason'])}).")
