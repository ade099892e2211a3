"""`memwarden recover`."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.admin_client import Admin, AdminUrl, AsJson, TenantName
from gateway.cli.options import Config, DataDir
from gateway.cli.terminal import fail, out, print_json


def recover(
    ledger: Annotated[Path | None, typer.Option(metavar="FILE", help="An export to rebuild tombstones from.")] = None,
    accept_loss: Annotated[bool, typer.Option("--accept-loss", help="Go on with the index as it is.")] = False,
    tenant: TenantName = None,
    as_json: AsJson = False,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Reopen an index that was wiped or restored from an older copy, or go on without one that is missing."""
    if (ledger is not None) == accept_loss:
        fail("give either --ledger FILE, to rebuild the tombstones, or --accept-loss")
    gateway = Admin(admin, config, data_dir)
    path = f"{gateway.path_of(tenant)}/recoveries"
    if ledger is None:
        done = gateway.call("POST", path, params={"accept_loss": "true"})
    else:
        try:
            with ledger.open("rb") as file:
                done = gateway.call("POST", path, content=file)
        except OSError as error:
            fail(f"cannot read {ledger}: {error.strerror}")
    if as_json:
        return print_json(done)
    if after := (done["ledger"] or {}).get("after"):
        out.print(f"The first {after} entries were not in that file. Put the archived segments before it, and repeat.")
    return out.print(
        f"The index is open. Tombstones rebuilt: {done['tombstones_rebuilt']}; lifted: {done['tombstones_lifted']} "
        f"(decision {done['decision']})"
    )
