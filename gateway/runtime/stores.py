"""What identifies a store."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from yarl import URL

from gateway.index.stores import Access, Store
from gateway.vendors.transports.mcp.local import digest
from gateway.vendors.transports.mcp.spec import Mcp


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def earlier_wrapper(data_dir: Path, tenant: str) -> str | None:
    """The profile of the wrapper whose index a release with one index for each tenant has left in this directory."""
    file = data_dir / f"{tenant}.library"
    return file.read_text(errors="replace").strip() if file.exists() else None


def store_at(url: str, profile: str) -> Store:
    """The account is the tenant's own: a credential can be replaced, so it does not identify one."""
    # This drops a default port, and the case of the scheme and the host.
    address = str(URL(url)).rstrip("/")
    return Store(access=Access.URL, profile=profile, description=address, name=digest_of(address), is_certain=False)


def memories_of(spec: Mcp, command: Sequence[str], environment: Mapping[str, str]) -> str:
    """Tells one local server's memories from another's. Where the profile allows, it outlasts a change of command."""
    return digest(spec.store_in(environment) or [os.path.abspath(w) if os.path.exists(w) else w for w in command])


def store_behind(spec: Mcp, command: Sequence[str], environment: Mapping[str, str], profile: str) -> Store:
    stated, memories = spec.store_in(environment), memories_of(spec, command, environment)
    # A command's arguments may hold a secret.
    description = f"{os.path.basename(command[0])}#{memories}"
    name = digest_of(stated | spec.files_in(environment) or memories)
    return Store(access=Access.COMMAND, profile=profile, description=description, name=name, is_certain=bool(stated))
