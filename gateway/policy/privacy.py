"""The parts of a policy that serve privacy requests: subjects, retention and storage surfaces."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from gateway.policy.values import Model, PositiveDuration, Secret, Text, shaped_like
from gateway.rules.selections import SUBJECT


def _names_the_subject(scope: dict[str, str]) -> dict[str, str]:
    if not any(SUBJECT in value for value in scope.values()):
        raise ValueError(f'would be the same for everybody; put {SUBJECT} in it, like {{user_id: "{SUBJECT}"}}')
    return scope


ScopePattern = Annotated[dict[Text, Text], Field(min_length=1)]
SubjectScope = Annotated[ScopePattern, AfterValidator(_names_the_subject)]
FieldName = Annotated[str, shaped_like(r"[A-Za-z_][A-Za-z0-9_]*", "not a field's name; write it like customer_id")]


class RetentionRule(Model):
    scope: ScopePattern
    """Where it applies. `*` is any one label, and deeper labels are included."""
    type: Text | None = None
    """Only records of this type."""
    max_age: PositiveDuration
    """By the vendor's own timestamp."""


class StorageSurface(Model):
    type: Literal["mem0_history", "langgraph_checkpoints", "chroma_queue"]
    """What the database holds."""
    sqlite: Path | None = None
    """Its file."""
    postgres: Secret | None = None
    """Or its connection string."""

    @model_validator(mode="after")
    def _one_database(self) -> Self:
        if (self.sqlite is None) == (self.postgres is None):
            raise ValueError("give either sqlite or postgres")
        if self.type == "mem0_history" and self.sqlite is None:
            raise ValueError("Mem0 keeps its history in SQLite; give sqlite")
        if self.type == "chroma_queue" and self.sqlite is None:
            raise ValueError("Chroma keeps its queue in SQLite; give sqlite")
        return self
