"""A stand-in for as much of Hindsight as its profile's main routes need. Its faults are switches."""

import itertools
import re
import uuid

from aiohttp import web


class Facts:
    """Each sentence of a document is a fact. Equal facts share an observation, which words them in another way."""

    def __init__(self):
        self.banks, self.requests, self._stamps = {}, [], itertools.count(1)
        self.keeps_observations, self.ignores_deletes, self.consolidates = False, False, True

    def texts(self, bank):
        return [memory["text"] for memory in self.banks[bank]["memories"].values()]

    async def handle(self, request):
        self.requests.append(f"{request.method} {request.path_qs}")
        if not (found := re.fullmatch("/v1/default/banks/([^/]+)/?([^/]*)/?(.*)", request.path)):
            return missing("Not Found")
        name, part, key = found.groups()
        body = await request.json() if request.can_read_body else {}
        if (request.method, part, key) == ("POST", "memories", ""):
            return self.retain(name, body)
        if name not in self.banks:
            return missing("Document not found" if part == "documents" and key else f"Bank '{name}' not found")
        bank = self.banks[name]
        if (request.method, part) == ("DELETE", ""):
            del self.banks[name]
            return web.json_response({"success": True})
        if part == "documents":
            return self.documents(bank, request, key, body)
        if part == "memories":
            return self.memories(bank, request, key, body)
        if (part, key) == ("llm-requests", ""):
            return web.json_response({"items": bank["traces"]})
        return missing("Not Found")

    def retain(self, name, body):
        bank = self.banks.setdefault(name, {"documents": {}, "memories": {}, "traces": []})
        items = body if isinstance(body, list) else body["items"]
        shared, texts = None if any(item.get("document_id") for item in items) else str(uuid.uuid4()), {}
        for item in items:
            key = item.get("document_id") or shared or str(uuid.uuid4())
            texts.setdefault(key, []).append(item["content"])
            text, stamp = "\n".join(texts[key]), next(self._stamps) + 0.5
            self.drop_facts(bank, key, unless_in=text)
            bank["documents"][key] = {
                "id": key,
                "original_text": text,
                "updated_at": stamp,
                "tags": item.get("tags", []),
            }
            bank["traces"].append(text)
            had = {fact["text"] for fact in bank["memories"].values() if fact["document_id"] == key}
            for sentence in (each for each in re.split(r"(?<=\.)\s+", text) if each not in had):
                add(bank, text=sentence, type="world", document_id=key, state="valid")
        if self.consolidates:
            self.consolidate(name)
        return web.json_response({"success": True})

    def consolidate(self, name):
        bank = self.banks[name]
        for fact in [each for each in bank["memories"].values() if each["document_id"] and each["state"] == "valid"]:
            text = f"It is known that: {fact['text']}"
            observation = next((each for each in bank["memories"].values() if each["text"] == text), None)
            observation = observation or add(bank, text=text, type="observation", document_id=None, state="valid")
            observation["source_memory_ids"] = sorted({*observation["source_memory_ids"], fact["id"]})

    def drop_facts(self, bank, key, unless_in=""):
        memories = bank["memories"]
        for fact in [each for each in memories.values() if each["document_id"] == key]:
            if fact["text"] not in unless_in:
                del memories[fact["id"]]
                self.prune(bank, fact)

    def prune(self, bank, fact):
        for each in [] if self.keeps_observations else list(bank["memories"].values()):
            if each["source_memory_ids"] == [fact["id"]]:
                del bank["memories"][each["id"]]
            each["source_memory_ids"] = [key for key in each["source_memory_ids"] if key != fact["id"]]

    def documents(self, bank, request, key, body):
        if not key:
            keys = [key for key in bank["documents"] if request.query.get("q", "") in key]
            return web.json_response(
                {"items": [{"id": key, "updated_at": bank["documents"][key]["updated_at"]} for key in keys]}
            )
        if key not in bank["documents"]:
            return missing("Document not found")
        bank["documents"][key] |= body
        if request.method == "DELETE" and not self.ignores_deletes:
            self.drop_facts(bank, key)
            del bank["documents"][key]
        return web.json_response(bank["documents"].get(key, {"success": True}))

    def memories(self, bank, request, key, body):
        query, valid = request.query, [each for each in bank["memories"].values() if each["state"] == "valid"]
        selected = [each for each in valid if all(query.get(name, each[name]) == each[name] for name in FILTERS)]
        if key == "list":
            return web.json_response({"items": [each for each in selected if query.get("q", "") in each["text"]]})
        if key == "recall":
            return recall(bank, valid, body)
        if not key:
            bank["memories"] = {name: each for name, each in bank["memories"].items() if each not in selected}
            return web.json_response({"success": True})
        if key not in bank["memories"]:
            return missing(f"Memory unit '{key}' not found")
        if request.method == "DELETE":
            return web.json_response({"detail": "Method Not Allowed"}, status=405)
        bank["memories"][key] |= body
        if body.get("state") == "invalidated":
            self.prune(bank, bank["memories"][key])
        # Here a source does not name its own.
        sources = filter(None, map(bank["memories"].get, bank["memories"][key]["source_memory_ids"]))
        nested = [{"id": source["id"], "text": source["text"]} for source in sources]
        return web.json_response(bank["memories"][key] | ({"source_memories": nested} if nested else {}))


FILTERS, TYPES = ("type", "document_id"), ("world", "observation")


def recall(bank, memories, body):
    """It names the sources of an observation only on request."""
    hits = [each for each in memories if body["query"] in each["text"] and each["type"] in body.get("types", TYPES)]
    asked = "source_facts" in body.get("include", {})
    sources = {key: bank["memories"].get(key) for each in hits for key in each["source_memory_ids"]}
    results = [
        {name: each[name] for name in ("id", "text", "document_id")}
        | {"source_fact_ids": each["source_memory_ids"] if asked else None}
        for each in hits
    ]
    facts = {key: fact for key, fact in sources.items() if fact}
    return web.json_response({"results": results, "source_facts": facts if asked else None})


def add(bank, **fields):
    key = str(uuid.uuid4())
    return bank["memories"].setdefault(key, {"id": key, "source_memory_ids": [], **fields})


def missing(detail):
    return web.json_response({"detail": detail}, status=404)
