"""An ordinary application for each client: create, read, update, search, page, delete and delete all.

Each program stores NOTES, revises and then deletes the first, and yields its results under the same step names.
"""

import json
import re

from tests.vendors.processes import GUESTS, wait_for
from tests.vendors.sdks import SdkError, connect

NOTES = ["Green tea at breakfast", "Works from Denver", "Allergic to peanuts"]
REVISED = f"{NOTES[0]}, revised"
VOLATILE = {
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}": "<uuid>",
    r"\b[0-9a-f]{64}\b": "<hash>",
    r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)?": "<time>",
}


def run_program(name, url, owner, upstream=None):
    """The result of each step, without what differs between two runs: owner, base URL, ids, times and scores."""
    with connect(name, url) as sdk:
        sdk("None", owner=owner, NOTES=NOTES, REVISED=REVISED)
        text = json.dumps(dict(PROGRAMS[name](sdk)))
    # Links in a reply name the vendor's own host.
    for pattern, label in {re.escape(owner): "<owner>", re.escape(upstream or url): "<url>", **VOLATILE}.items():
        text = re.sub(pattern, label, text)
    return json.loads(text, parse_float=lambda number: "<number>")


def attempt(sdk, expression, **names):
    try:
        return sdk(expression, **names)
    except SdkError as error:
        return {"raised": error.kind, "status": error.status}


def reference(sdk):
    def call(method, path, body=None, **query):
        request = "client.request(method, path, json=body, params=query, headers={'X-User-Id': owner})"
        return sdk(
            f"[(reply := {request}).status_code, reply.json()]", method=method, path=path, body=body, query=query
        )

    owner = sdk("owner")
    ids = [f"{owner}-{number}" for number in range(len(NOTES))]
    records = [{"id": key, "content": text, "scope": "user"} for key, text in zip(ids, NOTES, strict=True)]
    first = f"/v1/memories/{ids[0]}"
    yield "create", [call("POST", "/v1/memories", record) for record in records]
    yield "read", call("GET", first)
    yield "update", call("PATCH", first, {"content": REVISED})
    yield "reread", call("GET", first)
    yield "search", call("POST", "/v1/search", {"query": "Denver", "limit": 10})
    _, page = call("GET", "/v1/memories", limit=2)
    yield "pages", [page["results"], call("GET", "/v1/memories", limit=2, cursor=page["next_cursor"])]
    yield "delete", call("DELETE", first)
    yield "read deleted", call("GET", first)
    yield "remaining", call("GET", "/v1/memories")
    yield "delete all", call("DELETE", "/v1/memories", user_id=owner)
    yield "nothing left", call("GET", "/v1/memories")


def langgraph(sdk):
    read, listing = "client.store.get_item([owner], 'k0')", "client.store.search_items([owner])"
    yield "create", sdk("[client.store.put_item([owner], f'k{n}', {'text': text}) for n, text in enumerate(NOTES)]")
    yield "read", sdk(read)
    yield "update", sdk("client.store.put_item([owner], 'k0', {'text': REVISED})")
    yield "reread", sdk(read)
    yield "search", sdk("client.store.search_items([owner], query='Denver', filter={'text': NOTES[1]})")
    yield "pages", sdk("[client.store.search_items([owner], limit=2, offset=start) for start in (0, 2)]")
    yield "namespaces", sdk("client.store.list_namespaces([owner])")
    yield "delete", sdk("client.store.delete_item([owner], 'k0')")
    yield "read deleted", sdk(read)
    yield "remaining", sdk(listing)
    yield "delete all", sdk(f"[client.store.delete_item([owner], item['key']) for item in {listing}['items']]")
    yield "nothing left", sdk(listing)


def mcp_memory_service(sdk):
    def call(method, path, body=None, **query):
        request = "client.request(method, path, json=body, params=query | {'store': owner})"
        return sdk(
            f"[(reply := {request}).status_code, reply.json()]", method=method, path=path, body=body, query=query
        )

    owner = sdk("owner")
    created = [call("POST", "/api/memories", {"content": text, "tags": [owner], "store": owner}) for text in NOTES]
    paths = [f"/api/memories/{reply['content_hash']}" for _, reply in created]
    yield "create", created
    yield "read", call("GET", paths[0])
    yield "update", call("PUT", paths[0], {"metadata": {"state": "revised"}})  # The text cannot be changed.
    yield "reread", call("GET", paths[0])
    yield "search", call("POST", "/api/search", {"query": "Denver", "n_results": 1, "store": owner})
    yield "pages", [call("GET", "/api/memories", page=page, page_size=2) for page in (1, 2)]
    yield "delete", call("DELETE", paths[0])
    yield "read deleted", call("GET", paths[0])
    yield "remaining", call("GET", "/api/memories")
    yield "delete all", sdk("client.post('/api/manage/bulk-delete', json={'tag': owner}).json()")
    yield "nothing left", call("GET", "/api/memories")


def mem0_oss(sdk):
    def listing():  # It has no pages, and lists in the order of its random ids.
        results = sdk("client.get('/memories', params={'user_id': owner}).json()")["results"]
        return sorted(results, key=lambda memory: memory["memory"])

    add = "client.post('/memories', json={'user_id': owner, 'messages': [{'role': 'user', 'content': text}]}).json()"
    created = [sdk(add, text=text) for text in NOTES]
    yield "create", created
    yield "read", sdk("client.get(path).json()", path=f"/memories/{created[0]['results'][0]['id']}")
    yield "update", sdk("client.put(path, json={'text': REVISED}).json()")
    yield "reread", sdk("client.get(path).json()")
    yield "search", sdk("client.post('/search', json={'query': 'Denver', 'filters': {'user_id': owner}}).json()")
    yield "pages", [listing()]
    yield "delete", sdk("client.delete(path).json()")
    yield "read deleted", sdk("client.get(path).json()")
    yield "remaining", listing()
    yield "delete all", sdk("client.delete('/memories', params={'user_id': owner}).json()")
    yield "nothing left", listing()


def mem0(sdk):
    listing = "client.get_all(filters={'user_id': owner})"
    yield "create", sdk("[client.add(text, user_id=owner) for text in NOTES]")
    wait_for(lambda: len(sdk(listing)["results"]) == len(NOTES))
    yield "read", sdk("client.get(first)", first=sdk(listing)["results"][0]["id"])
    yield "update", sdk("client.update(first, text=REVISED)")
    yield "reread", sdk("client.get(first)")
    yield "search", sdk("client.search('Denver', filters={'user_id': owner})")
    yield "pages", sdk("[client.get_all(filters={'user_id': owner}, page=page, page_size=2) for page in (1, 2)]")
    yield "delete", sdk("client.delete(first)")
    yield "read deleted", attempt(sdk, "client.get(first)")
    yield "remaining", sdk(listing)
    yield "delete all", sdk("client.delete_all(user_id=owner)")
    wait_for(lambda: not sdk(listing)["results"])
    yield "nothing left", sdk(listing)


def zep(sdk):
    def finished(expression, **names):
        reply = sdk(expression, **names)
        wait_for(lambda: sdk("client.task.get(task).status", task=reply["task"]["uuid"]) == "succeeded")
        return reply

    read, listing = "client.graph.episode.get(graph, first)", "list(client.graph.episode.list(graph))"
    user = sdk("client.user.create(user_id=owner)")
    created = [finished("client.graph.episode.add(graph, data=text)", graph=user["graph_uuid"], text=t) for t in NOTES]
    yield "create", created
    yield "read", sdk(read, first=created[0]["episode"]["uuid"])
    yield "update", sdk("client.graph.episode.update(graph, first, metadata={'state': 'revised'})")
    yield "reread", sdk(read)
    yield "search", sdk("list(client.graph.search_edges(graph, query='Denver'))")
    yield "pages", sdk("[page.items for page in client.graph.episode.list(graph, page_size=2).iter_pages()]")
    yield "delete", finished("client.graph.episode.delete(graph, first)")
    yield "read deleted", attempt(sdk, read)
    yield "remaining", sdk(listing)
    yield "delete all", finished("client.user.delete(user)", user=user["uuid"])
    yield "nothing left", attempt(sdk, listing)


def supermemory(sdk):
    def finished(expression, **names):
        reply = sdk(expression, **names)
        wait_for(lambda: sdk("client.documents.get(owner, key).system.dreaming_status", key=reply["id"]) == "done")
        return reply

    read, listing = "client.documents.get(owner, first)", "client.list(owner, 'memories')"
    created = [finished("client.add(owner, content=text)", text=text) for text in NOTES]
    yield "create", created
    yield "read", sdk(read, first=created[0]["id"])
    yield "update", finished("client.documents.update(owner, first, content=REVISED)")
    yield "reread", sdk(read)
    yield "search", sdk("client.search(owner, query='Denver')")
    yield "pages", sdk("[client.list(owner, 'memories', page=page, limit=2) for page in (1, 2)]")
    yield "delete", sdk("client.documents.delete(owner, ids=[first])")
    yield "read deleted", attempt(sdk, read)
    yield "remaining", sdk(listing)
    yield "delete all", sdk("client.namespaces.delete(owner)")
    yield "nothing left", sdk(listing)


def redis_agent_memory(sdk):
    def extracted(key):  # Until then the server may write the record back over an edit or a delete.
        return attempt(sdk, "client.get_long_term_memory(key)", key=key).get("discrete_memory_extracted") == "t"

    search = "client.search_long_term_memory(text, user_id={'eq': owner}, limit=limit, offset=start)"
    record = "agent_memory_client.models.ClientMemoryRecord(id=key, text=text, user_id=owner)"
    ids = [f"{sdk('owner')}-{number}" for number in range(len(NOTES))]
    yield "create", sdk(f"client.create_long_term_memory([{record} for key, text in zip(ids, NOTES)])", ids=ids)
    wait_for(lambda: all(map(extracted, ids)))
    yield "read", sdk("client.get_long_term_memory(ids[0])")
    yield "update", sdk("client.edit_long_term_memory(ids[0], {'text': REVISED})")
    yield "reread", sdk("client.get_long_term_memory(ids[0])")
    yield "search", sdk(search, text="Denver", limit=1, start=0)
    yield "pages", [sdk(search, text="", limit=2, start=start) for start in (0, 2)]
    yield "delete", sdk("client.delete_long_term_memories(ids[:1])")
    yield "read deleted", attempt(sdk, "client.get_long_term_memory(ids[0])")
    yield "remaining", sdk(search, text="", limit=10, start=0)
    yield "delete all", sdk("client.delete_long_term_memories(ids[1:])")  # This client's forget is always a dry run.
    yield "nothing left", sdk(search, text="", limit=10, start=0)


def open_collection(sdk, name):
    """A new Chroma collection, as `notes`."""
    embedder = "__import__('runpy').run_path(path)['BagOfWords']()"
    opening = f"str((notes := client.create_collection(name, embedding_function={embedder})).id)"
    return sdk(opening, name=name, path=str(GUESTS / "chroma_embedder.py"))


def chroma(sdk):
    open_collection(sdk, sdk("owner"))
    yield "create", sdk("notes.add(['a', 'b', 'c'], documents=NOTES, metadatas=[{'user_id': owner}] * 3)")
    yield "read", sdk("notes.get('a')")
    yield "update", sdk("notes.update('a', documents=REVISED)")
    yield "reread", sdk("notes.get('a')")
    yield "search", sdk("notes.query(query_texts=['from Denver'], n_results=1, where={'user_id': owner})")
    yield "pages", [sdk("notes.get(limit=2, offset=start)", start=start) for start in (0, 2)]
    yield "delete", sdk("notes.delete(['a'])")
    yield "read deleted", sdk("notes.get('a')")
    yield "remaining", sdk("notes.get()")
    yield "delete all", sdk("notes.delete(where={'user_id': owner})")
    yield "nothing left", sdk("notes.get()")


def hindsight(sdk):
    def facts(expression):
        return [{"text": fact["text"], "document": fact["document_id"]} for fact in sdk(expression)]

    def document():
        return attempt(sdk, "client.documents.get_document(owner, 'd0')")

    def text_of(document):
        return document.get("original_text", document)

    listing = "client.list_memories(owner, type='world').items"
    yield (
        "create",
        sdk("[client.retain(owner, NOTES[0], document_id='d0'), *(client.retain(owner, n) for n in NOTES[1:])]"),
    )
    yield "read", text_of(document())
    yield "update", sdk("client.retain(owner, REVISED, document_id='d0')")
    yield "reread", text_of(document())
    yield "search", facts("client.recall(owner, NOTES[1], types=['world']).results[:1]")
    yield "pages", [facts(f"client.list_memories(owner, type='world', limit=2, offset={at}).items") for at in (0, 2)]
    yield "delete", sdk("client.documents.delete_document(owner, 'd0')")
    yield "read deleted", document()
    yield "remaining", facts(listing)
    yield "delete all", sdk("client.memory.clear_bank_memories(owner)")["success"]
    yield "nothing left", facts(listing)


PROGRAMS = {
    "reference": reference,
    "langgraph": langgraph,
    "langgraph-auth": langgraph,
    "langgraph-postgres": langgraph,
    "mcp-memory-service": mcp_memory_service,
    "mem0-oss": mem0_oss,
    "chroma": chroma,
    "hindsight": hindsight,
    "mem0": mem0,
    "zep": zep,
    "supermemory": supermemory,
    "redis-agent-memory": redis_agent_memory,
}
