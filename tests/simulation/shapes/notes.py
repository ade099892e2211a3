"""An invented API, for what no built-in profile has: batches whose items each have a scope and a TTL."""

from tests.simulation.shapes.base import Shape, made_id

_NO_NOTE = 404, {"error": "no such note"}


def _labels(fields):
    return {name: fields[name] for name in ("user", "session") if fields.get(name)}


class Batches(Shape):
    """A duplicate gets no result, so a result's place says nothing."""

    profile = "notes.yaml"
    routes = (
        ("POST /notes", "_write"),
        ("GET /jobs/([^/]+)", "job"),
        ("GET /notes/([^/]+)", "_get"),
        ("DELETE /notes/([^/]+)", "_delete"),
        ("GET /notes", "_list"),
        ("DELETE /notes", "_delete_all"),
    )
    operations = ("forget_all",)
    faults = ("scope_widened", "ttl_dropped", "capped_list")
    habits = ("deduplicates", "merges")
    levels = ("user", "session")
    batch = 3
    holds_ttl = True
    _ordered = False

    def ask(self, op, page):
        notes = [
            {"text": item.text, "user": op.who["user"]}
            | ({"id": item.name} if item.name else {})
            | ({"session": op.who["session"]} if item.level == "session" else {})
            | ({"ttl": item.ttl} if item.ttl else {})
            for item in op.items
        ]
        user = {"user": op.who["user"]}
        return {
            "write": ("POST", "/notes", {}, {"notes": notes}),
            "forget": ("DELETE", f"/notes/{op.name}", {}, None),
            "forget_all": ("DELETE", "/notes", user, None),
            "get": ("GET", f"/notes/{op.name}", {}, None),
            "list": ("GET", "/notes", user, None),
            "search": ("GET", "/notes", {**_labels(op.who), "q": op.name}, None),
        }[op.kind]

    def operators_scope(self, op):
        return {"user": op.who["user"]}

    def reader(self, op):
        return _labels(op.who) if op.kind == "search" else super().reader(op)

    def document(self, version):
        stamp = {"revision": (version.source or version).n} if self.stamps else {}
        fields = {"id": version.id, "text": version.text, "expires_at": self.moment(version.expires)}
        return {**fields, "session": None, **version.scope, **stamp}

    def _write(self, call, fields):
        call.mutates = True
        return 200, {"results": self._store_all(call, fields)}

    def _store_all(self, call, fields):
        results = []
        for at, note in enumerate(fields["notes"]):
            scope, ttl, record_id = _labels(note), note.get("ttl"), note.get("id") or made_id(call.op, at)
            how, version = self.absorb(call, note["text"], scope, ttl=ttl)
            if how is None:
                version = self.store.write(
                    call, record_id, note["text"], who=scope, level=list(scope)[-1], scope=scope,
                    wider={"user": scope["user"]}, lifetime=ttl, ttl=ttl,
                )  # fmt: skip
            if how != "duplicate" or self._ordered:
                results.append({"id": version.id, "status": how or version.how})
        return results

    def _get(self, call, fields, name):
        version = self.store.find(name)
        return (200, self.show(call, version)) if version else _NO_NOTE

    def _delete(self, call, fields, name):
        call.mutates = True
        if (old := self.store.find(name)) is None:
            return _NO_NOTE
        self.store.remove(call, old)
        return 204, ...

    def _seen(self, fields, rows):
        return [row for row in rows if self.may_see(_labels(fields), row.scope)]

    def _delete_all(self, call, fields):
        call.mutates = True
        for row in self._seen(fields, self.store.primary()):
            self.store.remove(call, row)
        return 204, ...

    def _list(self, call, fields):
        store = self.store
        if "q" in fields:
            return 200, {"notes": self.show_all(call, self._seen(fields, store.search(fields["q"])))}
        call.lists = True
        return 200, {"notes": self.show_all(call, store.listed(self._seen(fields, store.primary())))}


class ChunkedBatches(Batches):
    """Results keep their order, notes have stamps, and a long one is also indexed in pieces."""

    faults = ("scope_widened", "ttl_dropped", "chunks_outlive")
    habits = ("chunks", "deduplicates")
    stamps = _ordered = True

    @classmethod
    def adjust(cls, profile):
        kind = profile["kinds"]["note"]
        kind["record"]["stamp"], kind["chunks"], profile["routes"][0]["results"]["ordered"] = "revision", True, True


class QueuedNotes(Batches):
    """Clients choose the ids, and a write waits in a queue while a delete does not."""

    faults = ("scope_widened", "ttl_dropped")
    habits = ()
    names = ("apple", "pear", "plum", "fig")
    batch = 1

    @classmethod
    def adjust(cls, profile):
        route = profile["routes"][0]
        route |= {"address": {"id": "item.id"}, "replaces": True}
        profile["kinds"]["note"]["write_barrier"] = {
            "type": "poll",
            "handle": "body.job",
            "poll": {"call": "GET /jobs/{{ handle }}"},
            "done": {"status": 200, "body": {"status": "SUCCEEDED"}},
            "results": route.pop("results"),
        }

    def _write(self, call, fields):
        call.mutates = True
        return 202, {"job": self.enqueue(call, lambda: self._store_all(call, fields))}
