"""Whom the gateway's own calls speak for."""

from typing import Self

from msgspec.structs import replace

from gateway.rules.scope import Labels
from gateway.rules.stored import Stored


class Caller(Stored, kw_only=True):
    """It holds a credential, so it is only ever stored sealed."""

    headers: dict[str, str] = {}
    labels: Labels = {}
    urgent: bool = False

    def acting_as(self, labels: Labels) -> Self:
        return self if labels == self.labels else replace(self, labels=labels)

    def for_a_client(self) -> Self:
        return replace(self, urgent=True)
