"""A real Hindsight server behind the proxy. Each copy is a bank of its own, and its records are the documents."""

import contextlib
from urllib.parse import quote

import httpx
from hypothesis import strategies as st

from tests.twins.guards import proxies
from tests.twins.stores.base import Copy, Record, Reply, Row, arguments, some, texts, ttls
from tests.vendors.servers import serve

ids = st.sampled_from(["a", "b", "A", "docs/c.md"])
tags = st.sampled_from([[], ["ann"], ["ann", "home"]])


class HindsightError(Exception):
    pass


def _facts(facts):
    """The two copies give them other ids and times, and so another order."""
    return sorted(Row((fact["document_id"],), (fact["text"], sorted(fact["tags"]))) for fact in facts)


class Hindsight(Copy):
    CALLS = {
        "retain": arguments(ids=some(ids, most=2), text=texts, tags=tags, ttl=ttls),
        "append": arguments(id=ids, text=texts, tags=tags, ttl=ttls),
        "retag": arguments(id=ids, tags=tags),
        "delete": arguments(id=ids),
        "clear": arguments(),
        "get": arguments(id=ids),
        "documents": arguments(),
        "facts": arguments(),
        "recall": arguments(query=texts),
    }
    WRITES = ["retain", "append"]
    READ_ALL = [("documents", {}), ("facts", {})]

    @classmethod
    @contextlib.contextmanager
    def servers(cls):
        with serve("hindsight") as server, proxies() as gateways:
            yield server, gateways

    def __init__(self, servers, home, exits):
        (self._server, self._gateways), self._home = servers, home
        self.direct, self._bank = self._server.http, f"{home.parent.name}-{home.name}"
        # Observations are made in the background, so the two copies would have them at different steps.
        self._call(self.direct, "PUT", "", {"enable_observations": False})
        exits.callback(self._call, self.direct, "DELETE", "")

    def guard(self):
        def connect(url):
            return httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False)

        return self._gateways.serving(self._home, connect, upstream=self._server.url, profile="hindsight")

    def _call(self, http, method, path, body=None, ttl=None, **query):
        url, headers = f"/v1/default/banks/{self._bank}/{path}".rstrip("/"), {"Memwarden-TTL": f"{ttl}m"} if ttl else {}
        reply = http.request(method, url, json=body, params=query, headers=headers)
        if "DeadlockDetectedError" in reply.text or "deadlock detected" in reply.text:
            # With the server's own background work. Postgres has undone the call.
            reply = http.request(method, url, json=body, params=query, headers=headers)
        if not reply.is_success:
            raise HindsightError(reply.status_code, reply.text.replace(self._bank, "BANK"))
        return reply.json()

    def _document(self, http, method, id, body=None):
        return self._call(http, method, f"documents/{quote(id, safe='')}", body)

    def retain(self, http, ids, text, ttl=None, **fields):
        items = [{"content": text, "document_id": id, **fields} for id in ids]
        return Reply(self._call(http, "POST", "memories", {"items": items}, ttl)["items_count"])

    def append(self, http, id, **fields):
        return self.retain(http, [id], update_mode="append", **fields)

    def retag(self, http, id, tags):
        return Reply(self._document(http, "PATCH", id, {"tags": tags}))

    def delete(self, http, id):
        # The guard answers a repeated forget as it did the first, so that a client's retry succeeds.
        with contextlib.suppress(HindsightError) if id not in self.records() else contextlib.nullcontext():
            self._document(http, "DELETE", id)
        return Reply()

    def clear(self, http):
        return Reply(self._call(http, "DELETE", "memories")["deleted_count"])

    def get(self, http, id):
        try:
            document = self._document(http, "GET", id)
        except HindsightError as error:
            if error.args[0] != 404:
                raise
            return Reply()
        return Reply(rows=[Row((id,), (document["original_text"], sorted(document["tags"])))])

    def _listed(self, http, path):
        return self._call(http, "GET", path)["items"]

    def documents(self, http):
        return Reply(rows=sorted(Row((each["id"],), each["content_hash"]) for each in self._listed(http, "documents")))

    def facts(self, http):
        return Reply(rows=_facts(self._listed(http, "memories/list")))

    def recall(self, http, query):
        return Reply(rows=_facts(self._call(http, "POST", "memories/recall", {"query": query})["results"]))

    def records(self):
        records = {}
        for listed in self._listed(self.direct, "documents"):
            document = self._document(self.direct, "GET", listed["id"])
            body = {"text": document["original_text"], "tags": sorted(document["tags"])}
            records[document["id"]] = Record(body, (document["updated_at"], body), body)
        return records

    def put_back(self, id, backup):
        self.retain(self.direct, [id], **backup)

    def remove(self, id):
        self._document(self.direct, "DELETE", id)

    def other_rows(self):
        return self.facts(self.direct).rows

    def replaces(self, name, arguments):
        return set(arguments["ids"]) if name == "retain" else set()

    def repeats(self, name, arguments):
        """The document takes the appended text in, so it lasts if that does."""
        return [ids] if name == "append" and (ids := self.builds_on(name, arguments)) else []

    def names_to_delete(self, name, arguments):
        return {arguments["id"]} if name == "delete" else set()

    def builds_on(self, name, arguments):
        return self.records().keys() & {arguments["id"]} if name in ("append", "retag") else set()
