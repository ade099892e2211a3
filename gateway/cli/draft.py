"""`memwarden draft`: the skeleton of a profile, from a vendor's OpenAPI file."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.terminal import fail
from gateway.policy.problems import ConfigError, nearest
from gateway.tools.draft import read_api, skeleton


def draft(
    openapi: Annotated[Path, typer.Argument(metavar="FILE", help="The vendor's OpenAPI 3 file, in JSON or YAML.")],
    records: Annotated[
        str | None, typer.Option(metavar="PATH", help="The path that GETs one memory, like /notes/{id}.")
    ] = None,
) -> None:
    """Print the skeleton of a profile, with a comment at each of the six points that a person must decide.

    It has one line for each operation of the file. Each is `prose`, and passes unchecked until you give it an action.
    """
    try:
        api = read_api(openapi)
    except ConfigError as error:
        fail(error)
    readable = [operation.path for operation in api.operations if operation.method == "GET"]
    if records is not None and records not in readable:
        advice = f"; did you mean {nearest(records, readable, 0)}?" if readable else ""
        fail(f"--records: no GET has that path{advice}")
    typer.echo(skeleton(api, records or "/records/{id}"), nl=False)
