"""What the shapes of vendor have in common. A shape is a client's side, a server's side, and a profile."""

import re
from datetime import UTC, datetime
from urllib.parse import parse_qsl, unquote, urlencode

from msgspec import json
from multidict import CIMultiDict

from gateway.vendors.transports.wire import Request

EPOCH = 1_800_000_000
CREDENTIAL = "sk-live-credential"
PAGE = 2


class Shape:
    profile: str
    """A built-in one, or a file in ../profiles."""
    routes: tuple[tuple[str, str], ...]
    """A pattern for the method and path, and the method of this class that serves it."""
    operations: tuple[str, ...]
    faults: tuple[str, ...] = ()
    habits: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    """Departures from the default policy that matter only here."""
    names: tuple[str, ...] = ()
    """The ids that clients choose. With none, the server makes them."""
    aliases: tuple[str, ...] = ()
    levels: tuple[str, ...] = ("user",)
    batch = 1
    folds = stamps = holds_ttl = ttl_slides = False

    def __init__(self, store, loop, skew):
        self.store, self._loop, self._skew = store, loop, skew
        self._jobs, self._queue_ends = {}, 0.0

    @classmethod
    def adjust(cls, profile):
        """Changes the profile as it was read."""

    @classmethod
    def policy(cls, options):
        """More keys for the policy."""
        return {}

    @classmethod
    def vary(cls, dice, ops, options):
        """Adds to a plan's operations what only this shape has."""

    pages_by_offset = False

    # The client's side. Each shape also has `ask(op, page)`, which gives the method, path, query and body.

    def headers(self, op):
        return {"Authorization": f"Bearer {CREDENTIAL}", "X-Op": str(op.n)}

    def request(self, op, page=None):
        method, path, query, body = self.ask(op, page)
        query = urlencode({name: value for name, value in query.items() if value is not None})
        headers = CIMultiDict(self.headers(op) | ({"Content-Type": "application/json"} if body else {}))
        return Request(method, f"{path}?{query}" if query else path, headers, json.encode(body) if body else b"")

    def directives(self, op):
        return {"Memwarden-Forget": op.mode} if op.mode else {}

    def next_page(self, document, page):
        return None

    def record_id(self, op):
        """As an operator gives it."""
        return op.name

    def operators_scope(self, op):
        return {"user_id": op.who["user"]}

    def selection(self, op):
        """What an operator erases."""
        return {"record": self.record_id(op) if op.kind == "erase" else None, "scope": self.operators_scope(op)}

    # The vendor's documented rules, which the checker shares.

    def address(self, op, name):
        return name

    def reader(self, op):
        """The scope that a read states."""
        return {} if op.kind in ("get", "history") else {"user": op.who["user"]}

    def may_see(self, reader, scope):
        return all(reader.get(name, value) == value for name, value in scope.items())

    def may_touch(self, op, version):
        return True

    def selects(self, op, version):
        """Whether a list or a bulk forget means this record."""
        return version.who["user"] == op.who["user"]

    # The server's side.

    def serve(self, call):
        """The status, the body and more headers."""
        request = call.request
        path, _, query = request.target.partition("?")
        for pattern, name in self.routes:
            if found := re.fullmatch(pattern, f"{request.method} {path}"):
                fields = dict(parse_qsl(query) if query else ()) | (json.decode(request.body) if request.body else {})
                status, body = getattr(self, name)(call, fields, *map(unquote, found.groups()))
                return status, body, {}
        raise LookupError(f"this shape does not serve {request.method} {path}")

    def clock(self, at=None):
        return EPOCH + self._skew + (self._loop.now if at is None else at)

    def moment(self, at):
        return None if at is None else datetime.fromtimestamp(self.clock(at), UTC).isoformat()

    def show(self, call, version):
        """`trace` means nothing to a profile, and tells the checker which version reached a client."""
        call.shown.append(version)
        return {**self.document(version), "trace": version.n}

    def show_all(self, call, versions):
        return [self.show(call, version) for version in versions]

    def asked_ttl(self, call, at=0):
        return call.op.items[at].ttl if call.op.kind == "write" else None

    def enqueue(self, call, work):
        """Work is done in the order of its arrival."""
        handle = f"job-{call.op.n}-{len(self._jobs)}"
        self._jobs[handle] = None
        self._queue_ends = max(self._queue_ends + 0.001, self._loop.now + (0.05, 0.3, 1.5)[call.op.n % 3])
        self._loop.outside(self._queue_ends - self._loop.now, lambda: self._jobs.update({handle: work() or []}))
        return handle

    def job(self, call, fields, handle):
        results = self._jobs[handle]
        return 200, {"status": "PENDING"} if results is None else {"status": "SUCCEEDED", "results": results}

    def absorb(self, call, text, scope, ttl):
        """The older record that a new text goes into, as a vendor that deduplicates or merges has it."""
        store = self.store
        older = [row for row in store.primary() if row.scope == scope and row.op is not call.op]
        if "deduplicates" in store.faults and (same := next((row for row in older if row.text == text), None)):
            store.note_duplicate(call, same, ttl)
            return "duplicate", same
        if older and store.sometimes("merges", call, text):
            return "merged", store.change(call, older[-1], f"{older[-1].text} and {text}", "merged", ttl)
        return None, None


def made_id(op, at=0):
    """The id that a server gives to an item, so that a plan can name it beforehand."""
    return f"m{op.n}{'abc'[at]}"
