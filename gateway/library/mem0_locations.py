"""Where a Mem0 object keeps its memories: in its vector store. Its history file is each process's own."""

from functools import partial
from pathlib import Path
from typing import Any

from gateway.library.locations import InFile, InMemory, Location, Locator, NotYet, OnServer, Unseen
from gateway.policy.settings import redact_url

# The adapters whose settings state the whole of their address. Elsewhere it depends on a key, or on the environment.
_URL_AND_PARTS = {
    "redis": ("redis_url", "collection_name"),
    "valkey": ("valkey_url", "collection_name"),
    "mongodb": ("mongo_uri", "db_name", "collection_name"),
    "weaviate": ("cluster_url", "collection_name"),
}


def locator_of(memory: Any) -> Locator:
    is_tested = "mem0.vector_stores.qdrant" in _modules_of(memory.vector_store)
    return Locator(memory, partial(_locate, memory), untested=None if is_tested else type(memory.vector_store))


def _modules_of(adapter: Any) -> set[str]:
    return {kind.__module__ for kind in type(adapter).__mro__}


def _locate(memory: Any) -> Location:
    adapter, chosen = memory.vector_store, memory.config.vector_store
    modules = _modules_of(adapter)
    if "mem0.vector_stores.qdrant" in modules:
        return _in_qdrant(adapter)
    if "mem0.vector_stores.pgvector" in modules and type(adapter.connection_pool).__module__.startswith("psycopg_pool"):
        return _in_postgres(adapter)
    # The application may have replaced the adapter that its settings describe.
    if f"mem0.vector_stores.{chosen.provider}" not in modules:
        return Unseen(adapter)
    return as_configured(chosen.provider, vars(chosen.config)) or Unseen(adapter)


def _in_qdrant(adapter: Any) -> Location:
    backend, collection = getattr(adapter.client, "_client", None), adapter.collection_name
    if (url := getattr(backend, "rest_uri", None)) is not None:
        return OnServer(f"qdrant {redact_url(url)}/{collection}")
    if (place := getattr(backend, "location", None)) == ":memory:":
        return InMemory(backend.collections[collection])  # type: ignore[union-attr]
    return Unseen(adapter) if place is None else InFile(Path(place).resolve(), collection)


def _in_postgres(adapter: Any) -> Location:
    import psycopg

    from gateway.library.postgres_locations import table_on

    try:
        with adapter.connection_pool.connection() as connection:
            return table_on(connection, adapter.collection_name)
    except psycopg.Error as error:
        raise NotYet(error) from None


def as_configured(provider: str, config: dict[str, Any]) -> Location | None:
    if config.get("client") is not None:
        return None
    collection = config.get("collection_name", "")
    if provider in _URL_AND_PARTS:
        url, *parts = (config.get(name) for name in _URL_AND_PARTS[provider])
        # A query may choose the database, and cannot be kept, since it may hold a password.
        if not url or "db=" in url.partition("?")[2]:
            return None
        return OnServer("/".join([f"{provider} {redact_url(url)}", *map(str, parts)]))
    if provider == "chroma" and config.get("host") and not config.get("api_key"):
        return OnServer(f"chroma {config['host']}:{config['port']}/{collection}")
    if provider in ("chroma", "faiss") and config.get("path") and not config.get("api_key"):
        return InFile(Path(config["path"]).resolve(), collection)
    return None
