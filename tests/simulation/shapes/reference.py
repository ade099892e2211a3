"""The reference API: ids that clients choose, aliases, levels, a replica with a log position, and tombstone calls."""

from tests.simulation.shapes.base import PAGE, Shape

_LEVELS = {"session": ("user", "agent", "session"), "agent": ("user", "agent"), "user": ("user",), "tenant": ()}
_WIDER = {"session": "user", "agent": "tenant", "user": "tenant"}
_NOT_FOUND, _FORBIDDEN = (404, {"error": "not_found"}), (403, {"error": "forbidden"})
_OK = 200, {"status": "ok"}


def _caller(call):
    return {name: call.request.headers.get(f"X-{name}-Id", "") for name in _LEVELS["session"]}


def _scope(who, level):
    return {name: who[name] for name in _LEVELS[level]}


class Reference(Shape):
    profile = "reference"
    routes = (
        ("POST /v1/memories", "_write"),
        ("GET /v1/memories/([^/]+)(/meta|)", "_get"),
        ("PATCH /v1/memories/([^/]+)", "_update"),
        ("DELETE /v1/memories/([^/]+)", "_delete"),
        ("GET /v1/memories", "_list"),
        ("DELETE /v1/memories", "_delete_all"),
        ("POST /v1/search", "_search"),
    )
    operations = ("update", "forget_all", "restore")
    faults = (
        "replica_lag", "scope_widened", "ttl_dropped", "dropped_overwrite", "alias_copies", "case_sensitive",
        "capped_list", "cursor_slips",
    )  # fmt: skip
    habits = ("short_pages", "aliases_move")
    names = ("apple", "pear", "Apple", "plum", "fig")
    aliases = ("pref", "home")
    levels = ("user", "user", "user", "agent", "session")
    folds = holds_ttl = True

    def headers(self, op):
        return super().headers(op) | {f"X-{name}-Id": value for name, value in op.who.items()}

    def ask(self, op, page):
        one, user = f"/v1/memories/{op.name}", {"user_id": op.who["user"]}
        if op.kind == "write":
            (item,) = op.items
            body = {"id": item.name, "content": item.text, "scope": item.level, "aliases": list(item.aliases)}
            body |= {"type": item.type, "derived_from": item.refers} if item.refers else {}
            return "POST", "/v1/memories", {}, body | ({"ttl": item.ttl} if item.ttl else {})
        return {
            "update": ("PATCH", one, {}, {"content": op.items and op.items[0].text}),
            "forget": ("DELETE", one, {}, None),
            "forget_all": ("DELETE", "/v1/memories", user, None),
            "get": ("GET", one, {}, None),
            "list": ("GET", "/v1/memories", {**user, "limit": PAGE, "cursor": page}, None),
            "search": ("POST", "/v1/search", {}, {"query": op.name, "limit": 100}),
        }[op.kind]

    def next_page(self, document, page):
        return document["next_cursor"]

    def operators_scope(self, op):
        return super().operators_scope(op) | ({"agent_id": op.who["agent"]} if op.kind == "backfill" else {})

    def reader(self, op):
        return op.who

    def may_see(self, reader, scope):
        return all(reader.get(name) == value for name, value in scope.items())

    def may_touch(self, op, version):
        """An operator acts as the record's owner where the index knows who that is, and else as the user alone."""
        if op.kind in ("erase", "erase_all"):
            return not version.op.around or self.may_see({"user": op.who["user"]}, version.scope)
        return self.may_see(op.who, version.scope)

    def serve(self, call):
        before = self.store.replica_position
        status, body, _ = super().serve(call)
        if call.mutates:
            self.store.append_to_log()
        return status, body, {"X-Seq": str(self.store.position if call.mutates else before)}

    def document(self, version):
        named = {"id": version.id, "aliases": list(version.aliases), "metadata": version.metadata or {}}
        return {**named, "type": version.type, "content": version.text, "derived_from": version.refers, "supports": []}

    def _sees(self, call, version):
        return self.may_see(_caller(call), version.scope)

    def _write(self, call, fields):
        call.mutates = True
        store, who, level, aliases = self.store, _caller(call), fields["scope"], tuple(fields.get("aliases") or ())
        old = store.find(fields["id"])
        holders = [row for row in map(store.find, aliases) if row and row is not old and row.source is None]
        if not all(self._sees(call, row) for row in [old, *holders] if row):
            return _FORBIDDEN
        if holders and "aliases_move" not in store.faults:
            return 409, {"error": "conflict"}
        version = store.write(
            call, fields["id"], fields["content"], who=who, level=level, scope=_scope(who, level), aliases=aliases,
            wider=_scope(who, _WIDER.get(level, level)), lifetime=fields.get("ttl"), ttl=self.asked_ttl(call),
            refers=tuple(fields.get("derived_from") or ()), type=fields.get("type") or "episodic",
        )  # fmt: skip
        return 200 if old else 201, {"id": version.id, "scope": level, "ttl": fields.get("ttl")}

    def _get(self, call, fields, name, meta):
        version = self.store.find(name, lagging=True)
        if version is None or not self._sees(call, version):
            return _FORBIDDEN if version else _NOT_FOUND
        if not meta:
            return 200, self.show(call, version)
        return 200, {
            "id": version.id,
            "scope": next(level for level, names in _LEVELS.items() if names == tuple(version.scope)),
            **{f"{name}_id": value or None for name, value in version.who.items()},
            "created_at": self.moment(next(v.applied for v in version.lineage if v.how not in ("updated", "marker"))),
            "expires_at": self.moment(version.expires),
            "now": self.moment(self._loop.now),
        }

    def _update(self, call, fields, name):
        call.mutates = True
        old = self.store.find(name)
        if old is None or not self._sees(call, old):
            return _FORBIDDEN if old else _NOT_FOUND
        if "tombstone" in fields.get("metadata", ()):
            self.store.remove(call, old, fields["content"], fields["metadata"])
            return 200, self.document(old) | fields
        return 200, self.document(self.store.change(call, old, fields["content"])) | fields

    def _delete(self, call, fields, name):
        call.mutates = True
        if old := self.store.find(name):
            if not self._sees(call, old):
                return _FORBIDDEN
            self.store.remove(call, old)
        return _OK

    def _of_user(self, call, fields, rows):
        return [row for row in rows if self._sees(call, row) and fields.get("user_id") in (None, row.who["user"])]

    def _delete_all(self, call, fields):
        call.mutates = True
        for row in self._of_user(call, fields, self.store.primary()):
            self.store.remove(call, row)
        return _OK

    def _list(self, call, fields):
        call.lists = True
        store = self.store
        rows = store.listed(sorted(self._of_user(call, fields, store.replica()), key=lambda row: row.id))
        rows = [row for row in rows if row.id > fields.get("cursor", "")]
        size = PAGE if store.faults & {"short_pages", "cursor_slips"} else int(fields.get("limit", 100))
        last = size - 1 + (store.sometimes("cursor_slips", call) and (-1, 1)[call.op.n % 2])
        cursor = rows[last].id if len(rows) > size else None
        return 200, {"results": self.show_all(call, rows[:size]), "next_cursor": cursor}

    def _search(self, call, fields):
        return 200, {"results": self.show_all(call, self._of_user(call, {}, self.store.search(fields["query"])))}
