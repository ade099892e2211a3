"""Options that many commands share. Operators' commands start quickly because this imports none of the gateway."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[Path | None, typer.Option(envvar="MEMWARDEN_CONFIG", metavar="FILE", help="Settings, in YAML.")]
MovedFrom = Annotated[
    str | None, typer.Option(metavar="EARLIER", help="Confirms that the store has moved from there, with its index.")
]
DataDir = Annotated[
    str | None, typer.Option(metavar="DIR", help="For the embedded Redis and the keys. Default: .memwarden")
]
