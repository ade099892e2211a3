"""The data directory of `memwarden mcp`, which several desktop clients may start at once and from anywhere."""

import os
import re
from pathlib import Path

from gateway.vendors.transports.mcp.local import digest
from gateway.vendors.transports.mcp.spec import Mcp


def store_name(spec: Mcp, command: list[str]) -> str:
    """Tells one store of memories from another. Where the profile allows, it outlasts a change of the command."""
    return digest(spec.store_in(os.environ) or [os.path.abspath(w) if os.path.exists(w) else w for w in command])


def default_data_dir(profile: str, store: str) -> Path:
    """Not the working directory, which a desktop client chooses and which may be `/`."""
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    state = state if state.is_absolute() else Path.home() / ".local" / "state"
    return state / "memwarden" / re.sub(r"[^\w-]", "_", f"{profile}-{store}")
