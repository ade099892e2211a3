"""Callers, records, and who sees what."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Json = dict[str, Any]

SCOPES = ("session", "agent", "user", "tenant", "global")
_OWNER_FIELDS_THAT_MUST_MATCH = {"session": 3, "agent": 2, "user": 1, "tenant": 0, "global": 0}


class Refusal(Exception):
    """Ends a request with `{"error": code}`."""

    def __init__(self, status: int, code: str, message: str | None = None) -> None:
        super().__init__(code)
        self.status = status
        self.body = {"error": code} | ({"message": message} if message else {})


class Caller(NamedTuple):
    user_id: str | None
    agent_id: str | None
    session_id: str | None


@dataclass(frozen=True, slots=True)
class Record:
    """Immutable, so that the primary, the replica and what a fault leaves behind can share one."""

    id: str
    type: str
    content: str
    aliases: list[str]
    derived_from: list[str]
    supports: list[str]
    metadata: Json
    owner: Caller
    position: int  # Its place in lists, and the cursor that follows it.
    created_at: float
    scope: str
    expires_at: float | None
    asked_scope: str
    asked_expires_at: float | None
    resurrected: bool = False
    # What a spelling answers after `case-variant` forgot only that spelling: a tombstone, or nothing.
    masks: Mapping[str, "Record | None"] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return self.id.lower()

    @property
    def alias_keys(self) -> list[str]:
        return [alias.lower() for alias in self.aliases]

    @property
    def shared(self) -> bool:
        return _OWNER_FIELDS_THAT_MUST_MATCH[self.scope] == 0

    def visible_to(self, caller: Caller) -> bool:
        depth = _OWNER_FIELDS_THAT_MUST_MATCH[self.scope]
        return self.owner[:depth] == caller[:depth]

    def public(self) -> Json:
        return {
            "id": self.id,
            "type": self.type,
            "content": self.content,
            "aliases": self.aliases,
            "derived_from": self.derived_from,
            "supports": self.supports,
            "metadata": self.metadata,
        }

    def truth(self) -> Json:
        resolved = {"scope": self.scope, "created_at": self.created_at, "expires_at": self.expires_at}
        return self.public() | self.owner._asdict() | resolved
