"""A stand-in for the Redis Agent Memory Server 0.15.2, with the faults that the real server has been seen to have."""

import asyncio
import copy
import hashlib
import time

from tests.vendors.standins.kit import Reply, Standin, facts, new_id, now, pick, route, similarity

WORKING, LONG_TERM = "/v1/working-memory", "/v1/long-term-memory"
SCOPE = ("user_id", "namespace", "session_id")
EDITABLE = ("text", "topics", "entities", "memory_type", "event_date", "pinned", *SCOPE)
EXTRACTED = "discrete_memory_extracted"
MERGE_SIMILARITY = 0.65
OK = {"status": "ok"}


def new_record(given, extracted="t"):
    """Unknown fields are dropped without a word."""
    record = dict.fromkeys(("id", "text", *SCOPE, "event_date", "persisted_at"))
    record |= {"topics": [], "entities": [], "extracted_from": [], "pinned": False, "memory_type": "semantic"}
    record |= {"created_at": now(), "updated_at": now(), "last_accessed": now(), EXTRACTED: extracted}
    record |= pick(given, *record)
    identity = repr([record[field] for field in ("text", *SCOPE, "memory_type")])
    return record | {"memory_hash": hashlib.sha256(identity.encode()).hexdigest()}


def session_key(session_id, scope):
    """Empty parts are left out, so different addresses can share a key."""
    return ":".join(filter(None, (scope.get("namespace"), scope.get("user_id"), session_id)))


def stated(source, *fields):
    return {field: source[field] for field in fields if source.get(field)}


def tag_matches(stored, wanted):
    """Tag fields fold case and split on commas."""
    return wanted.lower() in (stored or "").lower().split(",")


class RedisAgentMemory(Standin):
    def __init__(self, authorization):
        super().__init__(authorization)
        self.records, self.sessions, self.deadlines, self.partitions = {}, {}, {}, {}

    def during_outage(self, request):
        """With its Redis down, the server still looks healthy, accepts records and reports sessions as absent."""
        session = request.path.removeprefix(f"{WORKING}/")
        if (request.method, request.path) in {("GET", "/v1/health"), ("POST", f"{LONG_TERM}/")}:
            return
        if request.method == "GET" and not session:
            raise Reply(200, {"sessions": [], "total": 0})
        if request.method == "GET" and session != request.path:
            raise self.error(404, f"Session {session} not found")
        super().during_outage(request)

    @route("GET /v1/health")
    def health(self, call):
        return {"now": int(time.time() * 1000)}

    @route(f"PUT {WORKING}/{{session_id}}")
    def put_session(self, call, session_id):
        session = dict.fromkeys(("user_id", "namespace", "ttl_seconds", "context")) | {"data": {}, "tokens": 0}
        session |= pick(call.body, *session) | {"session_id": session_id, "last_accessed": now()}
        session["messages"] = [{"id": new_id(), EXTRACTED: "f", **given} for given in call.body.get("messages", [])]
        session["memories"] = [new_record(given, extracted="f") for given in call.body.get("memories", [])]
        self._save(session)
        snapshot = copy.deepcopy(session)
        self.later(lambda: self._promote(snapshot))
        return session

    @route(f"GET {WORKING}/{{session_id}}")
    def get_session(self, call, session_id):
        scope, live = stated(call.query, "user_id", "namespace"), self._live_sessions()
        candidates = [row for row in live.values() if (scope | {"session_id": session_id}).items() <= row.items()]
        session = live.get(session_key(session_id, scope)) or (len(candidates) == 1 and candidates[0])
        if not session:
            raise self.error(404, f"Session {session_id} not found")
        return session | scope | stated(session, *scope)  # An empty field echoes the query.

    @route(f"DELETE {WORKING}/{{session_id}}")
    def delete_session(self, call, session_id):
        self.sessions.pop(session_key(session_id, call.query), None)
        return OK

    @route(f"GET {WORKING}/")
    def list_sessions(self, call):
        scope = stated(call.query, "user_id", "namespace")
        ids = [row["session_id"] for row in self._live_sessions().values() if scope.items() <= row.items()]
        start, limit = int(call.query.get("offset", 0)), int(call.query.get("limit", 20))
        return {"sessions": ids[start : start + limit], "total": len(ids)}

    @route(f"POST {LONG_TERM}/")
    def create(self, call):
        self.require(call.body, "memories", status=422)
        for given in call.body["memories"]:
            self.require(given, "id", "text", status=422)
        records, deduplicate = map(new_record, call.body["memories"]), call.body.get("deduplicate", True)
        if not self.switches["outage"]:
            self.later(lambda: [self._index(record, deduplicate) for record in records])
        return OK

    @route(f"POST {LONG_TERM}/search")
    def search(self, call):
        return self._search(call.body)

    @route(f"POST {LONG_TERM}/forget")
    def forget(self, call):
        self.require(call.body, "policy", status=422)
        scanned = self._filtered({field: {"eq": value} for field, value in stated(call.query, *SCOPE).items()})
        budget = call.body["policy"].get("budget", len(scanned))
        ids = [record["id"] for record in scanned[::-1][budget:] if not record["pinned"]]
        dry_run = call.query.get("dry_run", "true").lower() != "false"
        for key in [] if dry_run else ids:
            del self.records[key]
        return {"scanned": len(scanned), "deleted": len(ids), "deleted_ids": ids, "dry_run": dry_run}

    @route(f"GET {LONG_TERM}/{{key}}")
    def get(self, call, key):
        if "/" in key:
            raise self.error(404, "Not Found")
        found = [record for record in self.records.values() if tag_matches(record["id"], key)]
        if not found:
            raise self.error(404, f"Memory with ID {key} not found")
        return found[0]

    @route(f"PATCH {LONG_TERM}/{{key}}")
    async def edit(self, call, key):
        if not (changes := pick(call.body, *EDITABLE)):
            raise self.error(400, "No fields provided for update")
        cleared = {field: None for field in SCOPE if changes.get(field) == ""}
        record = new_record(self.get(call, key) | changes | cleared | {"updated_at": now()})
        embedded = asyncio.Event()
        self.later(embedded.set)
        await embedded.wait()  # A delete that arrives now is undone.
        self.records[record["id"]] = record
        return record

    @route(f"DELETE {LONG_TERM}")
    def delete(self, call):
        deleted = [key for key in call.query.getall("memory_ids", []) if self.records.pop(key, None)]
        return {"status": f"ok, deleted {len(deleted)} memories"}

    @route("POST /v1/memory/prompt")
    def prompt(self, call):
        self.require(call.body, "query", status=422)
        search, hits = call.body.get("long_term_search"), None
        if search is True:
            scope = stated(call.body.get("session") or {}, "user_id", "namespace")
            search = {"text": call.body["query"]} | {field: {"eq": value} for field, value in scope.items()}
        if search:
            hits = self._search(search)["memories"]
        prose = "\n".join(f"- {hit['text']} (ID: {hit['id']})" for hit in hits or [])
        turns = (("system", prose), ("user", call.body["query"]))
        messages = [{"role": role, "content": {"type": "text", "text": text}} for role, text in turns]
        return {"messages": messages, "long_term_memories": hits}

    @route("POST /v1/summary-views")
    def create_view(self, call):
        self.require(call.body, "source", "group_by", status=422)
        view = call.body | {"id": new_id()}
        self.partitions[view["id"]] = {}
        return view

    @route("POST /v1/summary-views/{view}/partitions/run")
    def summarise(self, call, view):
        self.require(call.body, "group", status=422)
        group = call.body["group"]
        texts = [record["text"] for record in self._filtered({field: {"eq": group[field]} for field in group})]
        partition = {"view_id": view, "group": group, "summary": ". ".join(texts), "memory_count": len(texts)}
        self._partitions(view)[repr(group)] = partition
        return partition

    @route("GET /v1/summary-views/{view}/partitions")
    def list_partitions(self, call, view):
        return list(self._partitions(view).values())

    def _partitions(self, view):
        if view not in self.partitions:
            raise self.error(404, f"SummaryView {view} not found")
        return self.partitions[view]

    def _save(self, session):
        key, ttl = session_key(session["session_id"], session), session["ttl_seconds"]
        self.sessions[key] = session
        self.deadlines[key] = float("inf") if ttl is None else time.monotonic() + ttl

    def _live_sessions(self):
        return {key: session for key, session in self.sessions.items() if self.deadlines[key] > time.monotonic()}

    def _promote(self, session):
        """Memories leave with neither the session's scope nor its TTL. Then the session is written back."""
        memories = [memory for memory in session["memories"] if not memory["persisted_at"]]
        messages = [message for message in session["messages"] if message[EXTRACTED] == "f"]
        for memory in memories:
            memory["persisted_at"] = now()
            self._index(dict(memory), deduplicate=True)
        for message in messages:
            message[EXTRACTED] = "t"
            for fact in facts(message["content"]):
                self._index(new_record({"id": new_id(), "text": fact, **pick(session, *SCOPE)}), deduplicate=True)
        if memories or messages:
            self._save(session)

    def _index(self, record, deduplicate):
        self.records.pop(record["id"], None)
        if deduplicate:
            if any(other["memory_hash"] == record["memory_hash"] for other in self.records.values()):
                return
            record = self._merged(record)
        self.records[record["id"]] = record
        if record[EXTRACTED] == "f":
            self.later(lambda: self._extract(record))

    def _merged(self, record):
        """A similar record is absorbed, whatever its session, and both ids give way to a new one."""
        owner = stated(record, "user_id", "namespace")
        for other in self._filtered({field: {"eq": value} for field, value in owner.items()}):
            if similarity(other["text"], record["text"]) >= MERGE_SIMILARITY:
                del self.records[other["id"]]
                scope = pick(other, *SCOPE) | stated(record, *SCOPE)
                return new_record({"id": new_id(), "text": f"{other['text']} {record['text']}", **scope})
        return record

    def _extract(self, record):
        """Writes the record back, even if it was deleted meanwhile, and derives copies that belong to nobody."""
        self.records[record["id"]] = record | {EXTRACTED: "t"}
        for fact in facts(record["text"]):
            derived = new_record({"id": new_id(), "text": fact})
            self.records[derived["id"]] = derived

    def _filtered(self, filters):
        if any(set(condition) - {"eq"} for condition in filters.values()):
            raise self.error(500, "Internal Server Error")
        wanted = {field: condition["eq"] for field, condition in filters.items() if condition.get("eq")}
        return [row for row in self.records.values() if all(tag_matches(row[key], wanted[key]) for key in wanted)]

    def _search(self, body):
        start, limit, text = body.get("offset", 0), body.get("limit", 10), body.get("text") or ""
        if limit > 100:
            raise self.error(422, "limit must be at most 100")
        found = self._filtered(stated(body, *SCOPE, "memory_type"))
        if not found and body.get("search_mode", "semantic") == "semantic":
            found = self._filtered(stated(body, "user_id", "session_id"))  # The retry drops the namespace.
        hits = sorted((row | {"dist": 1 - similarity(row["text"], text)} for row in found), key=lambda hit: hit["dist"])
        more = start + limit if start + limit < len(hits) else None
        return {"memories": hits[start : start + limit], "total": len(hits), "next_offset": more}
