"""The `memwarden` command."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from gateway.cli.backfill import backfill
from gateway.cli.check import check
from gateway.cli.demo import demo
from gateway.cli.drain import drain
from gateway.cli.erase import erase
from gateway.cli.escalations import escalations
from gateway.cli.events import events, explain
from gateway.cli.inspect import inspect
from gateway.cli.mcp import mcp
from gateway.cli.proofs import export, verify
from gateway.cli.records import lineage, restore
from gateway.cli.recover import recover
from gateway.cli.serve import rotate_key, serve
from gateway.cli.simulate import simulate
from gateway.cli.terminal import plain

# Typer's own tracebacks print local variables, which hold credentials and memory text.
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    serve,
    demo,
    simulate,
    check,
    inspect,
    events,
    explain,
    escalations,
    lineage,
    erase,
    restore,
    backfill,
    drain,
    export,
    verify,
    recover,
    rotate_key,
    mcp,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _overview(
    context: typer.Context, show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """A reverse proxy that checks what AI memory APIs claim about writes and forgets."""
    if show_version or context.invoked_subcommand is None:
        typer.echo(f"memwarden {version('memwarden')}" if show_version else context.get_help())
        raise typer.Exit


def main() -> None:
    try:
        sys.exit(app(prog_name="memwarden", standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except typer.TyperException as error:
        typer.echo(f"error: {plain(error.format_message())} (see --help)", err=True)
        sys.exit(2)
