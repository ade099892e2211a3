"""Open escalations, as operators and webhooks see them."""

from collections.abc import Iterable
from typing import Any

from gateway.audit.advice import advice_for
from gateway.audit.decisions import timestamp
from gateway.index.escalations import Escalations
from gateway.rules.verdicts import KEEPABLE, Reason


def meaning_of(reason: str | None) -> str:
    """Empty for a code that only a newer release knows."""
    return next((known.meaning for known in Reason if known == reason), "")


async def open_escalations(store: Escalations, ids: Iterable[str] | None = None) -> list[dict[str, Any]]:
    """The most recent first."""
    stored = await store.read(await store.ids() if ids is None else ids)
    return [
        {
            **{name: each.get(name) or None for name in ("id", "reason", "route")},
            "meaning": meaning_of(each["reason"]),
            "advice": advice_for(each["reason"], each.get("event", "")),
            "can_keep": each["reason"] in KEEPABLE,
            "count": int(each["count"]),
            **{name: timestamp(float(each[name])) for name in ("first", "last")},
            **{name: each.get(name) or None for name in ("event", "verdict", "decision", "record")},
        }
        for each in sorted(stored, key=lambda each: -float(each["last"]))
    ]
