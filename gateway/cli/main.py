"""The `memwarden` command. A command's module is imported only when that command runs."""

import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

# Each command's function, or Typer group, as MODULE:NAME in this package; and its line in `--help`.
COMMANDS = {
    "serve": ("serve:serve", "Run the gateway."),
    "demo": ("demo:demo", "Show each failure without the gateway, then with it."),
    "simulate": ("simulate:simulate", "Run the reference memory API, honest or with chosen faults."),
    "scan": ("scan:scan", "See what a database still holds. It needs no gateway, and only reads."),
    "check": ("check:check", "Validate settings, policies and profiles."),
    "inspect": ("inspect:inspect", "Test how a live vendor really behaves."),
    "draft": ("draft:draft", "Draft a profile from a vendor's OpenAPI file."),
    "events": ("events:events", "List the gateway's stored decisions."),
    "explain": ("events:explain", "Put one decision in plain words."),
    "escalations": ("escalations:escalations", "List, acknowledge or retry what needs an operator."),
    "lineage": ("records:lineage", "Show what a record derives from."),
    "find": ("find:find", "List or export what is held on a subject."),
    "hold": ("holds:hold", "Add, list or release legal holds."),
    "certificate": ("certificate:certificate", "Write one printable page about an erasure."),
    "erase": ("erase:erase", "Erase a record or a subject for good."),
    "settle": ("settle:settle", "Answer for data that has no known owner."),
    "restore": ("records:restore", "Bring a tombstoned record back."),
    "backfill": ("backfill:backfill", "Index the records that are older than the gateway."),
    "drain": ("drain:drain", "Delete what the gateway only hides, before removing it."),
    "export": ("proofs:export", "Save a tenant's ledger and the public keys, for an auditor."),
    "archive": ("archive:archive", "Move the old part of a ledger from Redis to a signed file."),
    "verify": ("proofs:verify", "Check a receipt, a certificate or an exported ledger, offline."),
    "recover": ("recover:recover", "Reopen an index that was wiped or restored."),
    "rotate-key": ("serve:rotate_key", "Replace the master key in the data directory."),
    "mcp": ("mcp:mcp", "Guard a stdio MCP memory server."),
}


def _new_app(**options: Any) -> typer.Typer:
    # Typer's own tracebacks print local variables, which hold credentials and memory text.
    return typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, **options)


class _LazyCommands(TyperGroup):
    # Contexts and formatters are of Typer's private classes.

    def __init__(self, **options: Any) -> None:
        # Typer suggests from these names when a command is mistyped.
        options["commands"] = dict.fromkeys(COMMANDS)
        super().__init__(**options)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module, name = COMMANDS[cmd_name][0].split(":")
        target, holder = getattr(import_module(f"gateway.cli.{module}"), name), _new_app()
        if isinstance(target, typer.Typer):
            holder.add_typer(target, name=cmd_name)
        else:
            holder.command(cmd_name)(target)
        return typer.main.get_group(holder).commands[cmd_name]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


app = _new_app(cls=_LazyCommands)


@app.callback(invoke_without_command=True)
def _overview(
    context: typer.Context, show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """A reverse proxy that checks what AI memory APIs claim about writes and forgets."""
    if show_version or context.invoked_subcommand is None:
        typer.echo(_version() if show_version else context.get_help())
        raise typer.Exit


def _version() -> str:
    from importlib.metadata import version

    return f"memwarden {version('memwarden')}"


def main() -> None:
    # Typer would import pydantic to read the flag, and take twice as long.
    if sys.argv[1:] == ["--version"]:
        return typer.echo(_version())
    try:
        sys.exit(app(prog_name="memwarden", standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except typer.TyperException as error:
        from gateway.cli.terminal import plain

        typer.echo(f"error: {plain(error.format_message())} (see --help)", err=True)
        sys.exit(2)
