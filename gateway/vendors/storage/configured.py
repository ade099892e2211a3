"""The storage surfaces that a policy names."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from gateway.policy.privacy import StorageSurface
from gateway.vendors.storage.chroma import ChromaQueue
from gateway.vendors.storage.databases import Database, KeptPostgres, postgres, sqlite_file
from gateway.vendors.storage.expiries import Expiries, StoreTtls
from gateway.vendors.storage.index_list import IndexList
from gateway.vendors.storage.langgraph import LangGraphCheckpoints
from gateway.vendors.storage.mem0 import Mem0History
from gateway.vendors.storage.surface import Storage

_TYPES = {each.name: each for each in (Mem0History, LangGraphCheckpoints, ChromaQueue)}


def storage_for(surface: StorageSurface) -> Storage:
    """Opens nothing yet."""
    if surface.postgres is not None:
        return _TYPES[surface.type](partial(postgres, surface.postgres.get_secret_value()))
    assert surface.sqlite is not None
    return _TYPES[surface.type](partial(sqlite_file, surface.sqlite))


def index_list_in(named: Sequence[Storage]) -> IndexList | None:
    """Behind a proxy, the first surface's database is the one of the store that the gateway may write to."""
    if not named:
        return None
    return IndexList(named[0].database, named[0].name, check_schema=partial(named[0].showing, []), is_shared=True)


def ttls_in(surfaces: Sequence[StorageSurface]) -> StoreTtls:
    """An Agent Server keeps its store in the database of its checkpoints."""
    surface = next((each for each in surfaces if each.type == LangGraphCheckpoints.name), None)
    if surface is None:
        return StoreTtls()
    database = KeptPostgres(surface.postgres.get_secret_value()) if surface.postgres else storage_for(surface).database

    async def query(statement: str, *values: str) -> list[Any]:
        return await asyncio.to_thread(_query_the_store, database, statement, *values)

    return StoreTtls(kept=True, expiries=Expiries(query, is_postgres=surface.postgres is not None))


def _query_the_store(database: Database, statement: str, *values: str) -> list[Any]:
    with database() as session:
        return session.run(statement, *values) if "expires_at" in session.columns("store") else []
