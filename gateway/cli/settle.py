"""`memwarden settle`: see what keeps erasures `partial`, and answer for it once."""

from typing import Annotated, Any

import typer

from gateway.cli.admin_client import Admin, AdminUrl, AsJson, TenantName
from gateway.cli.options import Config, DataDir
from gateway.cli.records import Actor, VendorHeaders, action_body
from gateway.cli.terminal import confirm, err, fail, out, plain, print_json
from gateway.rules.coverage import in_a_sentence

_IDS_SHOWN = 20


def settle(
    doubt: Annotated[str | None, typer.Argument(metavar="[DOUBT]", help="Left out, the open ones are listed.")] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="How you know. It goes in the ledger.")] = None,
    purge: Annotated[bool, typer.Option("--purge", help="Delete the rows, and not only vouch for them.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    tenant: TenantName = None,
    actor: Actor = None,
    vendor_header: VendorHeaders = None,
    as_json: AsJson = False,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """State that data with no known owner is nobody's, or purge it, so that erasures can be verified."""
    if doubt is not None and not reason:
        fail("say how you know with --reason TEXT")
    gateway, body = Admin(admin, config, data_dir), action_body(actor, vendor_header)
    path = gateway.path_of(tenant)
    found = gateway.call("POST", f"{path}/doubts", json=body)
    by_name = {each["doubt"]: each for each in found["doubts"]}
    if doubt is None:
        if as_json:
            return print_json(found)
        return out.print("\n".join(map(_describe, by_name.values())) or "No doubt is open.")
    if doubt not in by_name:
        fail(f"no such doubt is open; open are: {', '.join(by_name) or 'none'}")
    err.print(_describe(by_name[doubt]))
    confirm("Purge these for good?" if purge else "Do these hold nobody's data?", "nothing was settled", yes=yes)
    answer = {"doubt": doubt, "reason": reason, "purge": purge, "at_most": by_name[doubt]["count"]}
    settled = gateway.call("POST", f"{path}/settlements", json=body | answer)
    if as_json:
        return print_json(settled)
    return out.print(f"{'Purged' if purge else 'Settled'} {settled['count']}, as decision {settled['decision']}.")


def _describe(doubt: dict[str, Any]) -> str:
    more = ", … (--json lists all)" if len(doubt["ids"]) > _IDS_SHOWN else ""
    return f"{doubt['doubt']}: {plain(in_a_sentence(doubt))}\n  {plain(', '.join(doubt['ids'][:_IDS_SHOWN]))}{more}"
