"""What a guarded store sees of the run that calls it. A checkpoint keeps neither a run's `context` nor a UUID."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID

from langchain_core.runnables.config import var_child_runnable_config
from langgraph.store.base import Op, PutOp

from gateway.guards.tenant import Tenant
from gateway.index.notes import note_in, put_note
from gateway.index.steps import IndexUnavailable
from gateway.index.transaction import Transaction
from gateway.library.methods import Work
from gateway.rules.thread_owners import OwnerEvidence, joined, subjects_at
from gateway.vendors.storage.langgraph import owner_in, owner_keys
from gateway.vendors.transports.libraries.threads import CHECKPOINTERS, THREAD_OWNERS


class Runs:
    def __init__(self, subject_key: str | None) -> None:
        self._keys = owner_keys(subject_key)
        self._has_noted_a_checkpointer = False

    def to_note(self, store: object, ops: Iterable[Op]) -> Work[None] | None:
        """None outside a checkpointed run, and where the checkpoints themselves say all."""
        config: Mapping[str, Any] = var_child_runnable_config.get() or {}
        given = config.get("configurable", {})
        runtime, thread = given.get("__pregel_runtime"), given.get("thread_id")
        # A wrapper may batch the calls of many runs in a task that has the context of one.
        if getattr(runtime, "store", None) is not store or thread is None or not given.get("__pregel_checkpointer"):
            return None
        note = partial(self._note, str(thread), given.get("checkpoint_map", {}).get(""))
        if any(owner_in(fields, self._keys) for fields in (config.get("metadata", {}), given)):
            return None if self._has_noted_a_checkpointer else partial(note, (), [])
        if stated := self._stated_in([given, config.get("metadata"), getattr(runtime, "context", None)]):
            return partial(note, stated, [])
        written = [op.namespace for op in ops if isinstance(op, PutOp) and op.value is not None]
        return partial(note, (), written) if written or not self._has_noted_a_checkpointer else None

    def _stated_in(self, places: list[Any]) -> tuple[str, ...]:
        for key in self._keys:
            for place in places:
                value = place.get(key) if isinstance(place, Mapping) else getattr(place, key, None)
                if isinstance(value, str | int | UUID) and value != "":
                    return (str(value),)
        return ()

    async def _note(
        self,
        thread: str,
        checkpoint: str | None,
        stated: tuple[str, ...],
        written: list[tuple[str, ...]],
        tenant: Tenant,
    ) -> None:
        model, policy = tenant.profile.scope, tenant.policy
        patterns = [model.flatten(each) for each in policy.subjects]
        places = (model.flatten({"namespace": list(namespace)}) for namespace in written)
        subjects = tuple(name for labels in places for name in subjects_at(labels, patterns, policy.subject_dots_as))
        seen_at = {} if checkpoint is None else dict.fromkeys((*stated, *subjects), checkpoint)
        seen = joined(OwnerEvidence(), OwnerEvidence(stated=stated, wrote_to=subjects, seen_at=seen_at))

        def change(txn: Transaction) -> None:
            put_note(txn, CHECKPOINTERS, "in use", "")
            if stated or subjects:
                earlier = note_in(txn, THREAD_OWNERS, thread, assume=seen.dump())
                known = OwnerEvidence() if earlier is None else OwnerEvidence.load(earlier)
                if (text := joined(known, seen).dump()) != earlier:
                    put_note(txn, THREAD_OWNERS, thread, text)

        # The store's own call is about to fail for the same cause.
        with suppress(IndexUnavailable):
            await tenant.index.transact(change)
            self._has_noted_a_checkpointer = True
