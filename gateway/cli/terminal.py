"""Talking to a person. Ids, reasons and actors are other people's text, and must not steer the terminal."""

import json
from typing import Any, NoReturn

import typer
from rich.console import Console

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def plain(value: object) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(value))


def print_json(document: Any) -> None:
    typer.echo(json.dumps(document, indent=2))


def fail(message: object) -> NoReturn:
    for line in str(message).split("\n"):
        typer.echo(f"error: {plain(line)}", err=True)
    raise typer.Exit(1)
