"""What the twins need of a store, and the values that all programs draw from."""

import contextlib
from typing import Any, NamedTuple

from hypothesis import strategies as st

# Few of each, so that they repeat.
TEXTS = ["Likes tea", "Reply in English", "likes  TEA"]
texts = st.sampled_from(TEXTS)
owners = st.sampled_from(["ann", "bob", "ann-marie"])
# In minutes. TTLs are odd and waits are even, so no step falls on a deadline.
ttls = st.sampled_from([None, None, 5, 61])
WAITS = [2, 4, 12, 25 * 60]


def arguments(optional=None, **required):
    return st.fixed_dictionaries(required, optional=optional)


def some(values, most=3, **options):
    return st.lists(values, min_size=1, max_size=most, **options)


class Record(NamedTuple):
    body: Any
    """What must be equal in both copies."""
    identity: Any
    """All that tells this write from another: a vendor's id, a stamp with the record, or the whole record."""
    backup: Any
    """What `put_back` needs."""
    is_expired: bool = False
    """By the store's own TTL."""


class Row(NamedTuple):
    """A part of a reply, or of what a store keeps beside its records."""

    ids: tuple
    """The records that it shows, or was made from."""
    data: Any
    is_history: bool = False


class Reply(NamedTuple):
    value: Any = None
    rows: tuple | list = ()
    is_top: bool = False
    """The rows are only the first few of those that match."""


class Copy:
    """One copy of a real store. Each name in CALLS is a method that takes a client, and gives a Reply."""

    CALLS: dict
    """The strategy for each call's arguments. `ttl` is left out for a client that could not honour it."""
    WRITES: list
    """The names of the calls that make records."""
    DELETE = "delete"
    """The name of the call that deletes the records that it names."""
    READ_ALL: list
    """Calls, with their arguments, that together show every record."""
    holds_ttls = False
    reads_renew = False
    most_stores = 1
    """How many stores one program may guard side by side."""

    direct: Any
    """The client that goes straight to the store."""

    @classmethod
    def servers(cls):
        """A context manager for what all programs share. Its value is given to `__init__`."""
        return contextlib.nullcontext()

    def __init__(self, servers, home, exits):
        """An empty store, with its files in `home`, that is closed by the ExitStack `exits`."""

    def guard(self):
        """A context manager that gives a Guard."""
        raise NotImplementedError

    def records(self):
        """By id. Reading them changes nothing."""
        raise NotImplementedError

    def put_back(self, id, backup):
        raise NotImplementedError

    def remove(self, id):
        raise NotImplementedError

    def serves(self, client, id):
        """With no side effect."""
        raise NotImplementedError

    def other_rows(self):
        """What it keeps beside its records."""
        return []

    def replaces(self, name, arguments):
        """The ids of the records that this call states anew, whole, so that only its own TTL counts."""
        return set()

    def names_to_delete(self, name, arguments):
        """The ids that this call deletes by name, whether or not the store has them."""
        return set()

    def repeats(self, name, arguments):
        """For each thing that this call states and the store already has, the ids of the records that hold it."""
        return []

    def rows_in_scope(self, name, arguments):
        """Where this call deletes a whole scope, that scope's other rows."""
        return []

    def messages_of(self, name, arguments):
        """The data of the other rows in which the store keeps what this call sent."""
        return []

    def builds_on(self, name, arguments):
        """The ids of the stored records that this call changes in part, or is merged into."""
        return set()

    def is_dropped_for_another(self, name, arguments):
        """Whether the store ignores a part of this write, and keeps a record of another owner in its place."""
        return False


def walk(page, size):
    """Pages as a client does: until one is short."""
    rows = []
    while len(found := page(len(rows))) == size and len(rows) < 100:
        rows += found
    return rows + found
