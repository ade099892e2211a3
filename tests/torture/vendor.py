"""The simulator, with a witness that writes down what it really stored, kept and showed."""

import re
import time
from collections import deque

from gateway.simulator import Simulator
from tests.torture.history import CREDENTIAL_PREFIX, READS, TEXT_PREFIX, Change, Copy, Held, Showing

TEXTS = re.compile(f'{TEXT_PREFIX}[^"]+'.encode())
_DESTROYING_REQUEST = re.compile(
    rf"(?:DELETE|PATCH) /v1/memories/(\S+) .*?{CREDENTIAL_PREFIX}(\d+)".encode(), re.DOTALL
)
_SURFACES = {"/v1/memories": "list", "/v1/search": "search"}


class WitnessedVendor(Simulator):
    def __init__(self, tenant, history):
        super().__init__(history_limit=None)
        self._tenant, self._recorded = tenant, history
        self._unreplicated, self._copies, self._shown = deque(), {}, set()
        self.described = {}
        """By op: the text of the record whose metadata was last asked for."""

    def set_faults(self, faults):
        super().set_faults(faults)
        if hasattr(self, "_recorded"):
            self.witness()

    async def _reply(self, request, handler):
        reply = await super()._reply(request, handler)
        number = int(request.headers["Authorization"].removeprefix(f"Bearer {CREDENTIAL_PREFIX}"))
        self.witness(number)
        if reply.status == 200 and (request.method == "GET" or request.path == "/v1/search"):
            self._witness_read(number, request, reply)
        return reply

    def note_held(self, request, since):
        if match := _DESTROYING_REQUEST.match(request):
            self._recorded.held.append(Held(int(match[2]), match[1].decode(), since, time.time()))

    def witness(self, number=None):
        """Takes down what has changed since the last call. A change with a caller is op `number`'s."""
        log, now = self._store.log, time.time()
        changed = bool(log.history)
        while log.history:
            entry = log.history.popleft()
            caller = entry["caller"]
            change = Change(
                self._tenant, entry["seq"], entry["time"], entry["op"], entry["effect"], entry["id"].lower(),
                caller and number, caller and caller["user_id"], entry["records"],
            )  # fmt: skip
            self._recorded.changes.append(change)
            self._unreplicated.append(change)
        while self._unreplicated and self._unreplicated[0].seq <= log.replica.seq:
            self._unreplicated.popleft().replicated = now
        if changed or number is None:
            self._witness_copies(now)

    def _witness_copies(self, now):
        tables = {"alias": self._store.log.primary.leftovers, "search": self._store.forgets.still_in_search}
        held = {(place, record.content) for place, table in tables.items() for record in table.values()}
        for gone in self._copies.keys() - held:
            self._copies.pop(gone).end = now
        for place, text in held - self._copies.keys():
            self._copies[place, text] = copy = Copy(place, text, now)
            self._recorded.copies.append(copy)

    def _witness_read(self, number, request, reply):
        if self._recorded.ops[number].kind in READS:
            if request.path.endswith("/meta"):
                record = self._store.log.replica.answer(request.match_info["id"])
                self.described[number] = record and record.content
            return
        surface = _SURFACES.get(request.path, "by_id")
        for text in TEXTS.findall(reply.body):
            # Of a list or a search, the laws ask only whether it ever showed the text.
            showing = (number if surface == "by_id" else None, surface, text)
            if showing not in self._shown:
                self._shown.add(showing)
                self._recorded.showings.append(Showing(number, surface, text.decode(), time.time()))
