"""`memwarden certificate`: one printable page about an erasure."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from gateway.cli.admin_client import Admin, AdminUrl, AsJson
from gateway.cli.options import Config, DataDir
from gateway.cli.records import VendorHeaders
from gateway.cli.terminal import err, fail, plain, print_json
from gateway.cli.together import TenantNames, Tenants


def certificate(
    decision: Annotated[
        str, typer.Argument(metavar="DECISION", help="As erase gives it, or a find that found nothing.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    tenant: TenantNames = None,
    _vendor_header: VendorHeaders = None,
    as_json: AsJson = False,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Write one HTML page about an erasure, or a search that found nothing, with its signed receipt inside."""
    tenants = Tenants(Admin(admin, config, data_dir), tenant)
    found = tenants.call("GET", f"erasures/{quote(decision, safe='')}/certificate")
    if output is not None:
        try:
            output.write_text(found["html"])
        except OSError as error:
            fail(f"cannot write {output}: {error.strerror}")
        err.print(f"Saved {plain(output)}. Its verdict is {found['verdict']}.")
    if as_json:
        print_json(found)
    elif output is None:
        typer.echo(found["html"], nl=False)
