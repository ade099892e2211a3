"""Entries of format 1, which had one set of fields where there are now versions. Each is converted when read."""

from typing import Any

import msgspec

from gateway.index.keys import Keys
from gateway.rules.forget.verdicts import BY_ID

Json = dict[str, Any]


def landings_key(keys: Keys) -> str:
    """A hash of the writes that the vendor might still apply, by their records' keys."""
    return keys.prefix + "landings"


def upgrade_entry(text: str) -> str:
    if not text.startswith('{"state"'):
        return text
    return msgspec.json.encode(upgraded_entry(msgspec.json.decode(text))).decode()


def upgraded_entry(old: Json) -> Json:
    stone, position = old.get("tombstone"), old.get("position")
    # For a write, `since` is when it was admitted. The vendor had answered it by the time that it was blocked.
    answered_by = max(old["since"], stone["at"]) if stone is not None else old["since"]
    acknowledgement = position and {"type": "log_position", "at": answered_by, "position": position}
    entry: Json = {
        name: old[name] for name in ("id", "kind", "spellings", "credential", "type", "sensitive") if name in old
    }
    entry |= {"references": old.get("references", []), "leftovers": old.get("buried_names", [])}
    entry |= {"versions": _versions(old, acknowledgement), "delete_lands_until": old.get("doubt_until")}
    if stone is not None:
        entry["tombstone"] = {name: value for name, value in stone.items() if name != "blind"} | {
            "state": old["state"],
            "placement": old.get("placement", {}),
            "job": old["generation"],
            "mark": acknowledgement,
        }
        # The format does not name the controls. That there was one keeps a failed forget from passing for `absent`.
        if old.get("prints") and stone.get("judgement", [None])[0] in (None, "violated"):
            entry["tombstone"]["controls"] = [BY_ID]
    return entry


def _versions(old: Json, acknowledgement: Json | None) -> list[Json]:
    stone, since, texts = old.get("tombstone"), old.get("born") or old["since"], old.get("prints", [])
    buried = {
        "since": since,
        "condemned": True,
        "fingerprints": old.get("buried"),
        "kept_until": old.get("buried_until"),
    }
    versions = [buried] if old.get("buried") else []
    if stone is not None:
        blind = stone.get("blind", False)
        ended = {"write": old["generation"], "since": since, "condemned": True, "text_unknown": blind}
        return [*versions, ended | {"fingerprints": texts}] if texts or blind else versions
    # The format does not say which of the texts is the stored one, so the current version answers to them all.
    current: Json = {
        name: old[name] for name in ("placement", "deadline", "slides_by", "vendor_deadline") if name in old
    }
    current |= {"write": old["generation"], "since": since, "fingerprints": texts, "text_unknown": not texts}
    return [*versions, current | {"mark": acknowledgement, "contained": old["state"] == "contained"}]
