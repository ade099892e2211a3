import json
from dataclasses import dataclass

from multidict import CIMultiDictProxy
from yarl import URL

API_KEY = "test-key-7f3a"


@dataclass
class Result:
    status: int
    headers: CIMultiDictProxy
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def ruling(self):
        return self.status, self.headers.get("Memwarden-Verdict"), self.headers.get("Memwarden-Reason")

    @property
    def decision(self):
        return self.headers["Memwarden-Decision"]

    @property
    def ids(self):
        return sorted(record["id"] for record in self.json["results"])


class Http:
    def __init__(self, session, url, headers=None):
        self.session, self.url, self.headers = session, url, headers or {}

    async def request(self, method, target, headers=None, **arguments):
        url, headers = URL(self.url + target, encoded=True), {**self.headers, **(headers or {})}
        async with self.session.request(method, url, headers=headers, allow_redirects=False, **arguments) as response:
            return Result(response.status, response.headers, await response.read())


def directives(**values):
    """`forget_reason="x"` is the header Memwarden-Forget-Reason."""
    return {f"Memwarden-{name.replace('_', '-')}": value for name, value in values.items()}


class Client(Http):
    """One caller of the reference API."""

    def __init__(self, session, url, user, agent="a1", session_id="s1", key=API_KEY):
        who = {"X-User-Id": user, "X-Agent-Id": agent, "X-Session-Id": session_id}
        super().__init__(session, url, {"Authorization": f"Bearer {key}", **who})

    def write(self, content, scope="user", headers=None, **fields):
        return self.request("POST", "/v1/memories", headers, json={"content": content, "scope": scope, **fields})

    def update(self, record_id, headers=None, **fields):
        return self.request("PATCH", f"/v1/memories/{record_id}", headers, json=fields)

    def get(self, record_id):
        return self.request("GET", f"/v1/memories/{record_id}")

    def forget(self, record_id, mode=None, **more):
        headers = directives(**({"forget": mode} if mode else {}), **more)
        return self.request("DELETE", f"/v1/memories/{record_id}", headers)

    def forget_all(self, query, **more):
        return self.request("DELETE", f"/v1/memories?{query}", directives(**more))

    def search(self, query=""):
        return self.request("POST", "/v1/search", json={"query": query, "limit": 100})

    async def everything(self):
        """The ids on every page of the list."""
        found, cursor = [], None
        while True:
            page = await self.request(
                "GET", "/v1/memories", params={"limit": 100, **({"cursor": cursor} if cursor else {})}
            )
            found += page.ids
            if not (cursor := page.json["next_cursor"]):
                return sorted(found)

    async def sees(self, record_id):
        """Whether any surface gives the record."""
        by_id = [await self.get(record_id), await self.get(f"{record_id}/meta")]
        shown = any(result.status == 200 and result.json.get("id") for result in by_id)
        return shown or record_id in await self.everything() or record_id in (await self.search()).ids
