"""A SQLite file with the layout of Mem0's history, which the demo keeps on behalf of its simulated vendor."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import yaml

from gateway.vendors.profile.model import profile_path
from gateway.vendors.storage.mem0 import SCHEMA, Mem0History


class History:
    def __init__(self, path: Path) -> None:
        self.path = path
        for table, columns in SCHEMA.items():
            self._run(f"CREATE TABLE {table} ({', '.join(columns)})")

    def _run(self, statement: str, *values: str | None) -> None:
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute(statement, values)

    def note(self, event: str, memory_id: str, *, old: str | None = None, new: str | None = None) -> None:
        self._run(
            "INSERT INTO history (memory_id, old_memory, new_memory, event, created_at) VALUES (?, ?, ?, ?, ?)",
            *(memory_id, old, new, event, datetime.now(UTC).isoformat()),
        )

    def write_profile_and_policy(self, directory: Path) -> tuple[str, str]:
        """The paths of the reference profile and the default policy, with this file as a storage surface."""
        profile = yaml.safe_load(profile_path("reference").read_text())
        profile["kinds"]["memory"]["storage"] = {Mem0History.name: []}
        policy = {"tenant": "default", "storage": [{"type": Mem0History.name, "sqlite": str(self.path)}]}
        profile_file, policy_file = directory / "profile.yaml", directory / "policy.yaml"
        profile_file.write_text(yaml.safe_dump(profile, sort_keys=False))
        policy_file.write_text(yaml.safe_dump(policy))
        return str(profile_file), str(policy_file)
