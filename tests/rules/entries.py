"""Short ways to write entries and observations in tables. A text stands for its own fingerprint."""

from gateway.rules.authority import StoreFacts
from gateway.rules.barriers import Acknowledgement, Lag
from gateway.rules.match import Observation
from gateway.rules.records import Entry, Progress, State, Tombstone, Version
from gateway.rules.scope import Placement
from gateway.rules.verdicts import VERIFIED

LAG = Lag(bound=None, longest=120)
STORE = StoreFacts(LAG)
NOW = 2000
ALICE = Placement(labels={"user": "alice"})


def at(position):
    return Acknowledgement(type="log_position", at=1000, position=position)


def live(text, write=None, **fields):
    known = {"since": 1000, "fingerprints": (text,) if text else (), "placement": ALICE}
    return Version(write=write or text or "w", **known | fields)


def condemned(text, write=None, **fields):
    return live(text, write, condemned=True, **fields)


def in_doubt(text, write=None, **fields):
    return live(text, write, **{"progress": Progress.IN_DOUBT, "contained": True, "lands_until": NOW + 60} | fields)


def record(*versions, **fields):
    return Entry(id="n", kind="k", versions=list(versions), **fields)


def ended(*versions, state="tombstoned", **fields):
    known = {"decision": "d", "at": 1000, "actor": "a", "reason": "r", "judgement": VERIFIED, "placement": ALICE}
    return record(*versions, tombstone=Tombstone(state=State(state), **known | fields))


def hit(text, **fields):
    return Observation(**{"key": "n", "fingerprint": text, "started": NOW} | fields)


def by_id(text, **fields):
    return hit(text, by_id=True, **fields)
