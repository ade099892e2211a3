"""Scanning the databases of a tenant's storage surfaces for the texts of an erasure."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote, urlencode

from gateway.rules.erasure_scan import Bytes, Rows, Searched
from gateway.vendors.storage.databases import Database, StorageError
from gateway.vendors.storage.scan.child import search_in_subprocess
from gateway.vendors.storage.scan.needles import Needle
from gateway.vendors.storage.scan.results import FREE_BYTES, Finding, Kind, Scan
from gateway.vendors.storage.scan.targets import is_postgres
from gateway.vendors.storage.surface import Storage

_KEYS_READ = 100


class _Target(NamedTuple):
    name: str
    address: str
    """It may hold a password."""


async def search_surfaces(surfaces: Sequence[Storage], texts: Sequence[str]) -> list[Searched]:
    """Each database once, in one pass. One that lives in memory is left out, since no other process can read it."""
    targets, searched = {}, []
    for surface in surfaces:
        try:
            if (target := await asyncio.to_thread(_target_of, surface.database)) is not None:
                targets[target.name] = target
        except StorageError as error:
            searched.append(Searched(f"the database of {surface.name}", failure=str(error).rstrip(".")))
    own_tables = {table: column for surface in surfaces for table, column in surface.own_tables.items()}
    for target in targets.values():
        scan = await search_in_subprocess(target.address, [*map(Needle, texts)], keys=_KEYS_READ)
        searched.append(_searched(target, scan, texts, own_tables))
    return searched


def _target_of(database: Database) -> _Target | None:
    with database() as session:
        if not session.is_postgres:
            file = session.run("PRAGMA database_list")[0][2]
            return _Target(file, file) if file else None
        info = session.connection.info
        options = info.get_parameters() | ({"password": info.password} if info.password else {})
        name = f"postgresql://{info.host}:{info.port}/{info.dbname}"
        return _Target(name, f"postgresql://?{urlencode(options, quote_via=quote)}")


def _searched(target: _Target, scan: Scan, texts: Sequence[str], own_tables: Mapping[str, str]) -> Searched:
    rows, copies = [], []
    for found in scan.findings:
        text = texts[found.needle or 0]
        if found.kind is Kind.LIVE_ROWS:
            rows.append(Rows(text, f"{found.place} of {target.name}", found.count, _owners(found, own_tables)))
        else:
            place = f"{found.kind.meaning} of {target.name}"
            copies.append((text, Bytes(place=place, count=found.count, advice=found.kind.advice)))
    failure = next((each.reason for each in scan.unsearched if not each.place), None)
    unsearched = [f"{each.place} of {target.name}: {each.reason}" for each in scan.unsearched if each.place]
    has_bytes = not is_postgres(target.address) and not {"", FREE_BYTES} & {each.place for each in scan.unsearched}
    return Searched(target.name, scan.tables, rows, copies, has_bytes, unsearched, failure)


def _owners(found: Finding, own_tables: Mapping[str, str]) -> dict[frozenset[str], str] | None:
    """None unless the table has the name and the key of one of the store's own."""
    column = own_tables.get(found.table.rpartition(".")[2])
    if column is None or column not in found.keys[0]:
        return None
    keys = ({name: value.decode(errors="replace") for name, value in key.items()} for key in found.keys)
    return {frozenset(key.values()): key[column] for key in keys}
