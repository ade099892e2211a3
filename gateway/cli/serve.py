"""`memwarden serve` and `memwarden rotate-key`."""

import os
from typing import Annotated

import typer
import uvloop

from gateway.audit.logs import configure_logs
from gateway.cli import processes
from gateway.cli.options import Config, DataDir, MovedFrom
from gateway.cli.terminal import fail
from gateway.index.connection import IndexUnusable
from gateway.policy.loading import load_settings
from gateway.policy.problems import ConfigError
from gateway.policy.secrets import MASTER_KEY_FILE, PREVIOUS_KEY_FILE, load_secrets, new_master_key, write_private
from gateway.runtime.listeners import bind
from gateway.runtime.tenants import plan_tenants


def serve(
    upstream: Annotated[str | None, typer.Option(metavar="URL", help="The vendor's base URL.")] = None,
    profile: Annotated[str | None, typer.Option(metavar="NAME|FILE", help="What kind of vendor it is.")] = None,
    config: Config = None,
    policy: Annotated[str | None, typer.Option(metavar="FILE|DIR|PRESET", help="Default: the default preset.")] = None,
    listen: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Default: 127.0.0.1:8080")] = None,
    admin_listen: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Default: 127.0.0.1:9090")] = None,
    redis: Annotated[str | None, typer.Option(metavar="URL", help="Default: an embedded server.")] = None,
    data_dir: DataDir = None,
    moved_from: MovedFrom = None,
    workers: Annotated[str | None, typer.Option(metavar="N", help="Worker processes. Default: 1")] = None,
    upstream_ca: Annotated[str | None, typer.Option(metavar="FILE", help="A private CA for the vendor's TLS.")] = None,
    ephemeral: Annotated[bool, typer.Option("--ephemeral", help="With no Redis, keep the index in memory.")] = False,
) -> None:
    """Run the gateway."""
    flags = {
        "upstream": upstream,
        "profile": profile,
        "policy": policy,
        "listen": listen,
        "admin_listen": admin_listen,
        "redis": redis,
        "data_dir": data_dir,
        "moved_from": moved_from,
        "workers": workers,
        "upstream_ca": upstream_ca,
        "ephemeral": ephemeral or None,
    }
    try:
        settings = load_settings(config, flags)
        plans = plan_tenants(settings)
        listeners = bind(settings)
        configure_logs()
        uvloop.run(processes.serve(settings, plans, load_secrets(settings.data_dir), listeners))
    except (ConfigError, IndexUnusable) as error:
        fail(error)
    except PermissionError as error:
        fail(f"cannot use {error.filename}: {error.strerror}")


def rotate_key(config: Config = None, data_dir: DataDir = None) -> None:
    """Replace the master key in the data directory. The next start of the gateway completes the rotation."""
    try:
        directory = load_settings(config, {"data_dir": data_dir}).data_dir
    except ConfigError as error:
        fail(error)
    current, previous = directory / MASTER_KEY_FILE, directory / PREVIOUS_KEY_FILE
    if os.environ.get("MEMWARDEN_MASTER_KEY"):
        fail("the key is in MEMWARDEN_MASTER_KEY: move it to MEMWARDEN_PREVIOUS_MASTER_KEY, set a new one, and restart")
    if not current.exists():
        fail(f"there is no {current}; check --data-dir")
    if previous.exists():
        fail(f"{previous} exists: start the gateway once to complete that rotation, then delete the file")
    write_private(previous, current.read_text().strip(), replace=False)
    write_private(current, new_master_key(), replace=True)
    typer.echo(f"New key in {current}. Restart the gateway, then delete {previous}.")
