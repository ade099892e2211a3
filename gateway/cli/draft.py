"""`memwarden draft`: a commented profile from a vendor's OpenAPI file."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.terminal import fail
from gateway.policy.problems import ConfigError, nearest
from gateway.tools.drafting.draft import draft as draft_text
from gateway.tools.drafting.guesses import resources
from gateway.tools.drafting.openapi import Api


def draft(
    openapi: Annotated[Path, typer.Argument(metavar="FILE", help="The vendor's OpenAPI 3 file, in JSON or YAML.")],
    records: Annotated[
        str | None, typer.Option(metavar="PATH", help="The path that GETs one memory, like /notes/{id}.")
    ] = None,
) -> None:
    """Print the draft of a profile, with a comment at each point that a person must decide.

    The draft has a route for each operation, and one kind of record: the likeliest path that has both a GET and a
    DELETE. It claims no barrier, absence reply or read-back, and a route that it does not understand is `prose`. It
    finds no reads where replies have no schemas, and no records that are read by POST.
    """
    try:
        api = Api(openapi)
    except ConfigError as error:
        fail(error)
    by_path = {each.get.path: each for each in resources(api.operations)}
    if not by_path:
        fail(f"{openapi} has no GET operation, so there is no read by id to start from")
    if records is not None and records not in by_path:
        fail(f"--records: no GET has that path; did you mean {nearest(records, by_path, 0)}?")
    typer.echo(draft_text(api, by_path[records or next(iter(by_path))]), nl=False)
