"""The master key and the admin token: from the environment, or from files in the data directory."""

import base64
import os
import secrets
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from gateway.policy.problems import ConfigError, Problem

MASTER_KEY_FILE = "master.key"
PREVIOUS_KEY_FILE = "master.key.previous"
ADMIN_TOKEN_FILE = "admin.token"


@dataclass(frozen=True)
class Secrets:
    master_key: bytes = field(repr=False)
    previous_key: bytes | None = field(repr=False)
    admin_token: str = field(repr=False)


def new_master_key() -> str:
    return base64.b64encode(secrets.token_bytes(32)).decode()


def state_directory() -> Path:
    """For what must be found from any working directory."""
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (state if state.is_absolute() else Path(os.path.expanduser("~/.local/state"))) / "memwarden"


def make_data_dir(path: Path) -> None:
    """It will hold the master key, so git is told to leave it out. A directory that has other uses is left as it is."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(path.iterdir()):
        (path / ".gitignore").write_text("*\n")


def write_private(path: Path, text: str, *, replace: bool) -> None:
    """Whole or not at all, and on disk before anything is sealed with it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        draft.write(text + "\n")
        draft.flush()
        os.fsync(draft.fileno())
    try:
        (os.replace if replace else os.link)(draft.name, path)
    except FileExistsError:
        pass  # Another gateway made it first.
    finally:
        Path(draft.name).unlink(missing_ok=True)


def read_secret(variable: str, path: Path, make: Callable[[], str] | None = None) -> tuple[str, str] | None:
    """The value, and where it came from."""
    if value := os.environ.get(variable, "").strip():
        return value, variable
    try:
        if make is not None and not path.exists():
            make_data_dir(path.parent)
            write_private(path, make(), replace=False)
        return (path.read_text(errors="replace").strip(), str(path)) if path.exists() else None
    except OSError as error:
        raise ConfigError([Problem(path, None, "", f"cannot be used ({error.strerror}); check --data-dir")]) from None


def _key(found: tuple[str, str] | None) -> bytes | None:
    if found is None:
        return None
    text, source = found
    try:
        key = base64.b64decode(text.replace("-", "+").replace("_", "/"), validate=True)
    except ValueError:
        key = b""
    if len(key) != 32:
        message = "must be 32 bytes in base64; make one with: openssl rand -base64 32"
        raise ConfigError([Problem(None, None, source, message)])
    return key


def passing_secrets() -> Secrets:
    """For an index that ends with the process. No file is read or made."""
    given = os.environ.get("MEMWARDEN_MASTER_KEY", "").strip()
    master = _key((given, "MEMWARDEN_MASTER_KEY")) if given else None
    return Secrets(master or secrets.token_bytes(32), None, secrets.token_urlsafe())


def load_admin_token(data_dir: Path) -> str:
    token = read_secret("MEMWARDEN_ADMIN_TOKEN", data_dir / ADMIN_TOKEN_FILE, secrets.token_urlsafe)
    if token is None or not token[0]:
        raise ConfigError(
            [Problem(data_dir / ADMIN_TOKEN_FILE, None, "", "is empty; remove it to have a new one made")]
        )
    return token[0]


def load_secrets(data_dir: Path, *, with_admin_token: bool = True) -> Secrets:
    """A wrapper with no admin listener needs no token, and so no file for one."""
    master = _key(read_secret("MEMWARDEN_MASTER_KEY", data_dir / MASTER_KEY_FILE, new_master_key))
    previous = _key(read_secret("MEMWARDEN_PREVIOUS_MASTER_KEY", data_dir / PREVIOUS_KEY_FILE))
    if master is None:
        raise ConfigError([Problem(data_dir / MASTER_KEY_FILE, None, "", "leads nowhere; check --data-dir")])
    return Secrets(master, previous, load_admin_token(data_dir) if with_admin_token else secrets.token_urlsafe())
