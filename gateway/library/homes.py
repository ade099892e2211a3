"""A wrapped store's data directory, found from any working directory, and its name in the index there."""

import os
import secrets
from pathlib import Path

from gateway.audit.logs import log
from gateway.index.stores import Access, Store
from gateway.library.locations import InFile, OnServer, Unseen
from gateway.policy.secrets import MASTER_KEY_FILE, make_data_dir, state_directory, write_private
from gateway.policy.settings import Settings, redact_url
from gateway.runtime.stores import digest_of, earlier_wrapper

_SUFFIX = ".memwarden"


def default_home(location: InFile | OnServer | Unseen, settings: Settings, tenant: str) -> Path:
    """`settings.data_dir` is `.memwarden` in the working directory."""
    here = settings.data_dir
    if settings.redis is not None:
        return _home_of_the_key(settings.redis, here)
    if isinstance(location, InFile):
        return _home_of_a_file(location, here, tenant)
    assert isinstance(location, OnServer)
    links = [_link_for(location.address, location.cluster)]
    if location.running is not None:
        links.append(_link_for(location.running))
    return _linked(links, _followed(links) or here)


def _home_of_the_key(redis: str, here: Path) -> Path:
    """One Redis has one master key, whichever stores use it."""
    if os.environ.get("MEMWARDEN_MASTER_KEY"):
        return here
    links = [_link_for("redis", redact_url(redis))]
    home = _linked(links, _followed(links) or here)
    return here if (here / MASTER_KEY_FILE).exists() else home


def _home_of_a_file(location: InFile, here: Path, tenant: str) -> Path:
    """Beside the file, or where a link of that name leads."""
    beside = _beside(location)
    if (found := _followed([beside])) is not None:
        return found
    for directory in (here, location.path.with_name(_SUFFIX)):
        if earlier_wrapper(directory, tenant) is not None:
            return _linked([beside], directory)
    if not os.access(beside.parent, os.W_OK):
        return _linked([beside], here)
    if beside.is_symlink():
        beside.unlink(missing_ok=True)
    return beside


def _beside(location: InFile) -> Path:
    return location.path.with_name(location.path.name + _SUFFIX)


def _link_for(*identity: str) -> Path:
    return state_directory() / "links" / digest_of(*identity)


def _followed(links: list[Path]) -> Path | None:
    for link in links:
        if link.is_dir():
            return link.resolve()
        if link.is_symlink():
            cause = "this store's data directory is gone, and with it any keys, tombstones, deadlines and legal holds"
            log.warning("data_dir_lost", data_dir=str(link.resolve()), cause=cause)
            break
    return None


def _linked(links: list[Path], home: Path) -> Path:
    """Leads the links that lead nowhere to `home`. Gives where the first one leads, should another process be first."""
    make_data_dir(home)
    try:
        for link in links:
            link.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if link.is_symlink() and not link.exists():
                link.unlink(missing_ok=True)
            try:
                # Relative, so that a project can be moved as a whole.
                link.symlink_to(os.path.relpath(home, link.parent.resolve()))
            except FileExistsError:
                continue
    except OSError as error:
        cause = f"cannot write {error.filename2 or error.filename}: {error.strerror}"
        remedy = "pass data_dir, or the store finds its index only from this working directory"
        log.warning("data_dir_not_linked", data_dir=str(home), cause=cause, remedy=remedy)
        return home
    return links[0].resolve()


def store_in(location: InFile | OnServer | Unseen, settings: Settings, profile: str) -> Store:
    place = server = None
    if isinstance(location, Unseen):
        # The application has named it, by the data directory or the Redis and tenant that it gave.
        description = identity = location.kind
    elif isinstance(location, OnServer):
        description, identity = location.address, f"{location.address} {location.cluster}"
        server = location.running and digest_of(location.running)
    else:
        description = identity = "#".join(filter(None, [str(location.path), location.collection]))
        if settings.redis is not None:
            identity += f" {_mark_of(location)}"
        elif _beside(location) == settings.data_dir:
            place = digest_of("beside", location.collection)
        else:
            place = digest_of(os.path.relpath(location.path, settings.data_dir), location.collection)
    name = digest_of(profile, identity)
    return Store(access=Access.LIBRARY, profile=profile, description=description, name=name, place=place, server=server)


def _mark_of(location: InFile) -> str:
    """Machines that share a Redis may each have a file of their own at the same path."""
    mark = location.path.with_name(f"{location.path.name}{_SUFFIX}-id")
    if not mark.exists():
        write_private(mark, secrets.token_hex(16), replace=False)
    return mark.read_text(errors="replace").strip()
