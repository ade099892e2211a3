"""LangGraph's store: a namespace and a key, offsets for paging, and a TTL that cannot be read back."""

from dataclasses import replace

from tests.simulation.shapes.base import CREDENTIAL, PAGE, Shape


class KeyValue(Shape):
    profile = "langgraph"
    routes = (
        ("PUT /store/items", "_put"),
        ("GET /store/items", "_get"),
        ("DELETE /store/items", "_delete"),
        ("POST /store/items/search", "_search"),
    )
    operations = ("restore",)
    faults = ("dropped_overwrite",)
    names = ("apple", "Apple", "pear", "plum", "fig")
    stamps = ttl_slides = pages_by_offset = True

    def namespace(self, op):
        return [op.who["user"], "notes"]

    def resolved(self, call, namespace):
        return namespace

    def ask(self, op, page):
        at = {"namespace": self.namespace(op)}
        search = {"namespace_prefix": self.namespace(op), "refresh_ttl": op.renews}
        if op.kind == "write":
            (item,) = op.items
            ttl = {"ttl": item.ttl / 60} if item.ttl else {}
            return "PUT", "/store/items", {}, {**at, "key": item.name, "value": {"text": item.text}, **ttl}
        by_key = {"namespace": ".".join(at["namespace"]), "key": op.name, "refresh_ttl": str(op.renews).lower()}
        return {
            "forget": ("DELETE", "/store/items", {}, {**at, "key": op.name}),
            "get": ("GET", "/store/items", by_key, None),
            "list": ("POST", "/store/items/search", {}, {**search, "limit": PAGE, "offset": page or 0}),
            "search": ("POST", "/store/items/search", {}, {**search, "limit": 100, "query": op.name}),
        }[op.kind]

    def next_page(self, document, page):
        return (page or 0) + PAGE if len(document["items"]) == PAGE else None

    def record_id(self, op):
        return f"{'.'.join(self.namespace(op))}/{op.name}"

    def operators_scope(self, op):
        return {"namespace": ".".join(self.namespace(op))}

    def address(self, op, name):
        return f"{op.who['user']}.notes/{name}"

    def document(self, version):
        namespace, _, key = version.id.partition("/")
        times = {"created_at": self.moment(version.lineage[-1].applied), "updated_at": self.moment(version.applied)}
        return {"namespace": namespace.split("."), "key": key, "value": {"text": version.text}, **times}

    def _id(self, call, namespace, key):
        return f"{'.'.join(self.resolved(call, namespace))}/{key}"

    def _put(self, call, fields):
        call.mutates = True
        record_id = self._id(call, fields["namespace"], fields["key"])
        who = {"user": record_id.partition(".")[0]}
        text, ttl = fields["value"]["text"], self.asked_ttl(call)
        self.store.write(call, record_id, text, who=who, level="user", scope=who, ttl=ttl)
        return 204, ...

    def _get(self, call, fields):
        version = self.store.find(self._id(call, fields["namespace"].split("."), fields["key"]))
        return 200, version and self.show(call, version)

    def _delete(self, call, fields):
        call.mutates = True
        if old := self.store.find(self._id(call, fields["namespace"], fields["key"])):
            self.store.remove(call, old)
        return 204, ...

    def _search(self, call, fields):
        prefix, offset = ".".join(self.resolved(call, fields.get("namespace_prefix") or [])), fields.get("offset", 0)
        call.lists = not fields.get("query")
        rows = self.store.search(fields["query"]) if fields.get("query") else self.store.indexed()
        text = fields.get("filter", {}).get("text")
        rows = [row for row in rows if text in (None, {"$eq": row.text})]
        rows = sorted((row for row in rows if row.id.startswith(prefix)), key=lambda row: row.id)
        return 200, {"items": self.show_all(call, rows[offset : offset + fields.get("limit", 10)])}


class SlidingKeyValue(KeyValue):
    """Most items have a TTL, and most reads renew it."""

    @classmethod
    def vary(cls, dice, ops, options):
        for op in ops:
            op.renews = op.kind in ("get", "list", "search") and dice.random() < 0.7
            if op.kind == "write" and not op.around and dice.random() < 0.6:
                op.items = (replace(op.items[0], ttl=3),)
            elif op.kind == "forget" and dice.random() < 0.6:
                op.kind, op.seconds, op.around = "pause", dice.choice([1, 2]), False


class PrefixedKeyValue(KeyValue):
    """With the per-user auth hook: every client says `notes`, and the server puts its identity in front."""

    habits = ("always_prefixes",)

    def headers(self, op):
        return super().headers(op) | {"Authorization": f"Bearer {CREDENTIAL}:{op.who['user']}"}

    def namespace(self, op):
        return ["notes"]

    def resolved(self, call, namespace):
        user = call.request.headers["Authorization"].rpartition(":")[2]
        has_it = namespace[:1] == [user] and "always_prefixes" not in self.store.faults
        return namespace if has_it else [user, *namespace]


class UnstampedKeyValue(KeyValue):
    stamps = False

    @classmethod
    def adjust(cls, profile):
        kind = profile["kinds"]["item"]
        kind["record"].pop("stamp", None)
        kind["resolve"].pop("written_at", None)

    def document(self, version):
        return {name: value for name, value in super().document(version).items() if not name.endswith("_at")}
