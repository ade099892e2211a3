"""Mem0: ids that the server makes, facts extracted from messages, and a history that outlives a delete."""

from tests.simulation.shapes.base import PAGE, Shape, made_id

_LABELS = {"user": "user_id", "agent": "agent_id"}


def _labels(fields):
    return {name: fields[field] for name, field in _LABELS.items() if fields.get(field)}


class Extracting(Shape):
    profile = "mem0-oss"
    routes = (
        ("POST /memories", "_add"),
        ("GET /memories/([^/]+)", "_get"),
        ("GET /memories/([^/]+)/history", "_history"),
        ("PUT /memories/([^/]+)", "_update"),
        ("DELETE /memories/([^/]+)", "_delete"),
        ("GET /memories", "_list"),
        ("DELETE /memories", "_delete_all"),
        ("POST /search", "_search"),
    )
    operations = ("update", "forget_all", "history")
    faults = ("scope_widened", "dropped_overwrite", "capped_list")
    habits = ("rewrites", "deduplicates", "merges", "admins_only")
    levels = ("user", "agent")
    batch = 2
    folds = True
    _absent, _paths = (200, None), ("/memories", "/memories/{}", "/memories/{}/history", "/search")

    def ask(self, op, page):
        every, one, history, search = (path.format(op.name) for path in self._paths)
        user = {"user_id": op.who["user"]}
        if op.kind == "write":
            agent = {"agent_id": op.who["agent"]} if op.items[0].level == "agent" else {}
            messages = [{"role": "user", "content": item.text} for item in op.items]
            return "POST", every, {}, {"messages": messages, **user, **agent}
        return {
            "update": ("PUT", one, {}, {"text": op.items and op.items[0].text}),
            "forget": ("DELETE", one, {}, None),
            "forget_all": ("DELETE", every, user, None),
            "get": ("GET", one, {}, None),
            "history": ("GET", history, {}, None),
            "list": ("GET", every, user, None),
            "search": ("POST", search, {}, {"query": op.name, "filters": user}),
        }[op.kind]

    def directives(self, op):
        ttl = op.kind == "write" and op.items[0].ttl
        return super().directives(op) | ({"Memwarden-TTL": str(ttl)} if ttl else {})

    def document(self, version):
        return {"id": version.id, "memory": version.text} | {_LABELS[n]: value for n, value in version.scope.items()}

    def _add(self, call, fields):
        call.mutates = True
        return 200, {"results": self._extract(call, fields)}

    def _extract(self, call, fields):
        results, scope, ttl = [], _labels(fields), self.asked_ttl(call)
        for at, message in enumerate(fields["messages"]):
            text = f"Said {message['content']}" if "rewrites" in self.store.faults else message["content"]
            how, version = self.absorb(call, text, scope, ttl=ttl)
            if how is None:
                version = self.store.write(
                    call, made_id(call.op, at), text, who=scope, level=list(scope)[-1], scope=scope,
                    wider={"user": scope["user"]}, ttl=ttl,
                )  # fmt: skip
            if how != "duplicate":
                named = {"id": version.id, "memory": version.text, "data": {"memory": version.text}}
                results.append({**named, "event": "UPDATE" if how else "ADD"})
        return results

    def _get(self, call, fields, name):
        version = self.store.find(name)
        return (200, self.show(call, version)) if version else self._absent

    def _history(self, call, fields, name):
        rows = self.show_all(call, self.store.versions_of(name))
        return 200, [{"memory_id": row["id"], "new_memory": row["memory"], "trace": row["trace"]} for row in rows]

    def _missing(self, name):
        return 404, {"detail": f"Memory with id {name} not found"}

    def _update(self, call, fields, name):
        call.mutates = True
        if (old := self.store.find(name)) is None:
            return self._missing(name)
        self.store.change(call, old, fields["text"])
        return 200, {"message": "Memory updated successfully!"}

    def _delete(self, call, fields, name):
        call.mutates = True
        if (old := self.store.find(name)) is None:
            return self._missing(name)
        self.store.remove(call, old)
        return 200, {"message": "Memory deleted successfully"}

    def _matching(self, fields, rows):
        return [row for row in rows if _labels(fields).items() <= row.scope.items()]

    def _remove_all(self, call, fields):
        for row in self._matching(fields, self.store.primary()):
            self.store.remove(call, row)

    def _delete_all(self, call, fields):
        call.mutates = True
        if "admins_only" in self.store.faults:
            return 403, {"detail": "Admin role required."}
        self._remove_all(call, fields)
        return 200, {"message": "All relevant memories deleted"}

    def _list(self, call, fields):
        call.lists = True
        return 200, {"results": self.show_all(call, self.store.listed(self._matching(fields, self.store.primary())))}

    def _search(self, call, fields):
        hits = self._matching(fields["filters"], self.store.search(fields["query"]))
        return 200, {"results": self.show_all(call, hits)}


class QueuedExtracting(Extracting):
    """The hosted API, which answers with an event to poll."""

    profile = "mem0"
    routes = (
        ("POST /v3/memories/add/", "_add"),
        ("GET /v1/event/([^/]+)/", "job"),
        ("GET /v1/memories/([^/]+)/", "_get"),
        ("GET /v1/memories/([^/]+)/history/", "_history"),
        ("PUT /v1/memories/([^/]+)/", "_update"),
        ("DELETE /v1/memories/([^/]+)/", "_delete"),
        ("POST /v3/memories/", "_list"),
        ("DELETE /v1/memories/", "_delete_all"),
        ("POST /v3/memories/search/", "_search"),
    )
    faults = ("scope_widened", "dropped_overwrite")
    habits = ("rewrites", "deduplicates", "merges")
    _absent = 404, {"error": "Memory not found!"}
    _paths = ("/v1/memories/", "/v1/memories/{}/", "/v1/memories/{}/history/", "/v3/memories/search/")

    def ask(self, op, page):
        if op.kind == "list":
            filters = {"filters": {"user_id": op.who["user"]}}
            return "POST", "/v3/memories/", {"page": page or 1, "page_size": PAGE}, filters
        method, path, query, body = super().ask(op, page)
        if op.kind == "write":
            # With inference the vendor documents leaving a label off, and that would be no widening.
            return method, "/v3/memories/add/", query, body | {"infer": False}
        return method, path, query, body

    def next_page(self, document, page):
        return document["next"] and (page or 1) + 1

    def _missing(self, name):
        return self._absent

    def _add(self, call, fields):
        call.mutates = True
        return 200, {"status": "PENDING", "event_id": self.enqueue(call, lambda: self._extract(call, fields))}

    def _delete_all(self, call, fields):
        call.mutates = True
        return 200, {"event_id": self.enqueue(call, lambda: self._remove_all(call, fields))}

    def _list(self, call, fields):
        call.lists = True
        rows, size = self._matching(fields["filters"], self.store.primary()), int(fields["page_size"])
        end = int(fields.get("page", 1)) * size
        page = self.show_all(call, rows[end - size : end])
        return 200, {"count": len(rows), "next": "more" if end < len(rows) else None, "results": page}
