"""`memwarden escalations`."""

from typing import Annotated, Any

import typer

from gateway.cli.admin_client import Admin, AdminUrl, AsJson
from gateway.cli.events import AnyTenant, print_table, tenant_paths
from gateway.cli.options import Config, DataDir
from gateway.cli.records import Actor, VendorHeaders, action_body
from gateway.cli.terminal import fail, out, plain, print_json

_RETRIED = (
    "Forgetting {forgetting_again} record(s) again, and hastened the late work on {hastened}; "
    "{nothing_to_retry} had nothing to retry. The escalation stays open until it is acknowledged."
)
_KEPT = (
    "Kept {kept} record(s), which are served again; {nothing_to_keep} had nothing to keep. "
    "The escalation stays open until it is acknowledged."
)


def escalations(
    acknowledge: Annotated[str | None, typer.Option(metavar="ID", help="Close this escalation.")] = None,
    retry: Annotated[str | None, typer.Option(metavar="ID", help="Take up the work on its records again.")] = None,
    keep: Annotated[str | None, typer.Option(metavar="ID", help="Accept its records that are back.")] = None,
    note: Annotated[str | None, typer.Option(help="With --acknowledge, for the ledger.")] = None,
    tenant: AnyTenant = None,
    actor: Actor = None,
    vendor_header: VendorHeaders = None,
    as_json: AsJson = False,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """List what needs an operator, or act on one entry.

    Records that are back at the vendor after their forget stay there, hidden, until you choose: `--retry` deletes them
    again, and `--keep` serves them again. Both take up the entry's latest 1,000 records. Each action goes into the
    ledger with the name of the admin token.
    """
    if sum(action is not None for action in (acknowledge, retry, keep)) > 1:
        fail("give only one of --acknowledge, --retry and --keep")
    if note is not None and acknowledge is None:
        fail("--note goes with --acknowledge")
    gateway = Admin(admin, config, data_dir)
    found = [
        {"tenant": name, **each}
        for name, path in tenant_paths(gateway, tenant).items()
        for each in gateway.call("GET", f"{path}/escalations")["escalations"]
    ]
    if acknowledge is not None:
        body = {"actor": actor, "note": note}
        done = gateway.call("POST", f"{_path(gateway, found, acknowledge)}/acknowledge", json=body)
        return print_json(done) if as_json else out.print(f"Acknowledged (decision {done['decision']}).")
    if retry is not None:
        done = gateway.call("POST", f"{_path(gateway, found, retry)}/retry", json=action_body(actor, vendor_header))
        return print_json(done) if as_json else out.print(_retried(done))
    if keep is not None:
        done = gateway.call("POST", f"{_path(gateway, found, keep)}/keep", json=action_body(actor, vendor_header))
        return print_json(done) if as_json else out.print(_KEPT.format(**done))
    return print_json({"escalations": found}) if as_json else _print_list(found)


def _retried(done: dict[str, Any]) -> str:
    said = _RETRIED.format(**done)
    return f"{plain(done['about_erasure'])}\n{said}" if done.get("about_erasure") else said


def _path(gateway: Admin, found: list[dict[str, Any]], escalation: str) -> str:
    tenants = [each["tenant"] for each in found if each["id"] == escalation]
    if not tenants:
        fail(f"there is no open escalation {escalation!r}")
    if len(tenants) > 1:
        fail(f"say which tenant with --tenant: {', '.join(tenants)}")
    return f"{gateway.path_of(tenants[0])}/escalations/{escalation}"


def _print_list(found: list[dict[str, Any]]) -> None:
    if not found:
        return out.print("No escalation is open.")
    columns = ["id", "tenant", "reason", "route", "count", "last", "decision"]
    return print_table(columns, [[each[name] for name in columns] for each in found])
