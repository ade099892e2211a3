"""What the demo shows. Every line reports a real reply, and a reply that is not as told ends the demo in failure."""

import asyncio
import io
import json
from dataclasses import dataclass
from typing import Any

import httpx
import jwt
from rich.padding import Padding
from rich.text import Text

from gateway.audit.verification import verify_token
from gateway.cli.demo_history import History
from gateway.cli.records import lineage_tree
from gateway.cli.terminal import out
from gateway.simulator import Simulator
from gateway.tools.scan_report import counted
from gateway.vendors.storage.scan.child import search_in_subprocess
from gateway.vendors.storage.scan.needles import Needle

_KEY = {"Authorization": "Bearer demo"}
_CHAIN: list[dict[str, Any]] = [
    {"id": "E1", "type": "episodic", "content": "Visited the doctor about migraines on Monday"},
    {"id": "S1", "type": "semantic", "content": "Gets headaches", "derived_from": ["E1"]},
    {"id": "P1", "type": "preference", "content": "Prefers dim screens", "supports": ["S1"]},
]


class Surprise(Exception):
    pass


def show(what: str, result: object, *, holds: bool, style: str = "") -> None:
    out.print(Text.assemble(f"     {what:<38} ", (str(result), style)))
    if not holds:
        raise Surprise(what)


@dataclass
class Stage:
    http: httpx.AsyncClient
    bare: Simulator
    guarded: Simulator
    gateway_url: str
    admin_url: str
    admin_token: str
    log: io.StringIO
    bare_history: History
    guarded_history: History
    url: str = ""

    def act(self, *faults: str, guarded: bool) -> None:
        (self.guarded if guarded else self.bare).set_faults(faults)
        self.url = self.gateway_url if guarded else self.bare.url
        out.print("   With memwarden" if guarded else "   Without memwarden", style="green" if guarded else "red")

    async def call(self, user: str, method: str, path: str, body: Any = None, **headers: str) -> httpx.Response:
        who = {"X-User-Id": user, "X-Agent-Id": "assistant", "X-Session-Id": f"{user}-chat"}
        return await self.http.request(method, f"{self.url}/v1/{path}", json=body, headers={**_KEY, **who, **headers})

    async def step(
        self, what: str, request: tuple[Any, ...], expect: str, style: str = "", **headers: str
    ) -> httpx.Response:
        """Send one request, print what came back, and insist on `expect` being part of that."""
        reply = await self.call(*request, **headers)
        ruling = [reply.headers.get(f"Memwarden-{name}") for name in ("Verdict", "Reason", "Forget")]
        said = ", ".join(filter(None, ruling)) or _gist(reply.json())
        show(what, line := f"{reply.status_code} {said}", holds=expect in line, style=style)
        return reply

    async def admin(self, method: str, path: str, **arguments: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.admin_token}"}
        path = path if path.startswith("/") else f"/v1/tenants/default/{path}"
        return (await self.http.request(method, self.admin_url + path, headers=headers, **arguments)).json()

    def logged(self, event: str) -> dict[str, Any]:
        return dict([line for line in map(json.loads, self.log.getvalue().splitlines()) if line["event"] == event][-1])


def _gist(body: dict[str, Any]) -> str:
    if "results" in body:
        return json.dumps([record["content"] for record in body["results"]])
    if "expires_at" in body:
        return json.dumps({name: body[name] for name in ("scope", "expires_at")})
    return json.dumps(body.get("content", body))


async def promotion(stage: Stage) -> None:
    note = {"id": "note", "content": "The door code is 4711", "scope": "session", "ttl": 300}
    write, search = ("alice", "POST", "memories", note), ("bob", "POST", "search", {"query": "door"})
    stage.act("widening", "dropped-ttl", guarded=False)
    await stage.step("alice stores it for her session", write, '201 {"id": "note", "scope": "session", "ttl": 300}')
    await stage.step(
        "what the vendor really did", ("alice", "GET", "memories/note/meta"), '"tenant", "expires_at": null', "red"
    )
    await stage.step("bob searches for 'door'", search, "4711", "red")
    stage.act("widening", "dropped-ttl", guarded=True)
    await stage.step("alice stores it for her session", write, "422 violated, scope_widened", "green")
    await stage.step("bob searches for 'door'", search, "200 []", "green")
    line = stage.logged("promotion_blocked")
    asked, got = (f"{line[side]['level']}/{line[side]['ttl'] or 'for ever'}" for side in ("requested", "resolved"))
    show("logged: promotion_blocked", f"{asked} became {got}; {line['action']}", holds=not stage.guarded.truth())


async def false_forget(stage: Stage) -> None:
    record = {"id": "User_Pref_TZ", "content": "Lives in Denver", "scope": "user"}
    forget, other = ("alice", "DELETE", "memories/user_pref_tz"), ("alice", "GET", "memories/User_Pref_TZ")
    stage.act("case-variant", "empty-miss", guarded=False)
    await stage.step("alice stores User_Pref_TZ", ("alice", "POST", "memories", record), "201")
    await stage.step("she forgets user_pref_tz", forget, "200")
    await stage.step("an empty read 'confirms' it", ("alice", "GET", "memories/user_pref_tz"), "200 {}")
    await stage.step("she reads User_Pref_TZ", other, "Denver", "red")
    stage.act("case-variant", "empty-miss", guarded=True)
    await stage.step("alice stores User_Pref_TZ", ("alice", "POST", "memories", record), "201 verified")
    await stage.step("she forgets user_pref_tz", forget, "200 verified", "green")
    await stage.step("she reads User_Pref_TZ", other, "404", "green")
    line, left = stage.logged("forget_verified"), [text for text in stage.guarded.texts() if "Denver" in text]
    show(
        "logged: forget_verified",
        f"after {line['attempts']} attempts; also gone as {', '.join(line['spellings'])}",
        holds=not left,
    )


async def _store_the_chain(stage: Stage) -> None:
    statuses = [
        (await stage.call("alice", "POST", "memories", {**record, "scope": "user"})).status_code for record in _CHAIN
    ]
    show("E1, S1 derived from it, P1 supports S1", " ".join(map(str, statuses)), holds=set(statuses) == {201})


async def provenance(stage: Stage) -> None:
    forget, everything = ("alice", "DELETE", "memories/E1"), ("alice", "POST", "search", {"query": "e"})
    stage.act(guarded=False)
    await _store_the_chain(stage)
    await stage.step("alice deletes E1", forget, "200")
    await stage.step("where did S1 come from?", ("alice", "GET", "memories/E1"), "404", "red")
    stage.act(guarded=True)
    await _store_the_chain(stage)
    await stage.step(
        "alice deletes E1", forget, "200 verified, tombstone", "green", **{"Memwarden-Forget-Reason": "too personal"}
    )
    await stage.step("she searches", everything, '200 ["Gets headaches", "Prefers dim screens"]')
    found = await stage.admin("GET", "lineage", params={"id": "P1"})
    show("memwarden lineage P1", "", holds=found["nodes"]["e1"]["tombstone"]["reason"] == "too personal")
    out.print(Padding(lineage_tree(found), (0, 0, 0, 7), expand=False), soft_wrap=False)
    restored = await stage.admin("POST", "restores", json={"record": "E1"})
    show("memwarden restore E1", restored.get("verdict"), holds=restored.get("verdict") == "verified")
    await stage.step("she reads E1", ("alice", "GET", "memories/E1"), "migraines")
    await _erase(stage, "E1", records=3)
    await stage.step("she searches", everything, "200 []")
    again = await stage.admin("POST", "restores", json={"record": "E1"})
    show("memwarden restore E1", code := again.get("error", {}).get("code"), holds=code == "not_restorable")


async def _erase(stage: Stage, record: str, *, records: int) -> None:
    decision = (await stage.admin("POST", "erasures", json={"record": record, "vendor_headers": _KEY}))["decision"]
    for _ in range(500):
        if receipt := (await stage.admin("GET", f"erasures/{decision}"))["receipt"]:
            break
        await asyncio.sleep(0.02)
    else:
        raise Surprise("the erasure did not finish")
    claims = verify_token(
        receipt, jwt.PyJWKSet.from_dict(await stage.admin("GET", "/.well-known/jwks.json")), "receipt"
    )
    result = f"{claims['verdict']}: {counted(sum(claims['counts'].values()), 'record')}, in one signed receipt"
    show(f"memwarden erase {record}", result, holds=claims["counts"] == {"verified": records}, style="green")


async def _scan(history: History, text: str, *, copies: int, style: str = "") -> None:
    scan = await search_in_subprocess(str(history.path), [Needle(text)])
    places = [f"{each.count} in {each.place or each.kind.value}" for each in scan.findings]
    places += [f"not searched: {each.reason}" for each in scan.unsearched]
    holds = not scan.unsearched and sum(each.count for each in scan.findings) == copies
    result = ", ".join(places) or "nothing, in rows or in free space"
    show(f"memwarden scan --text {text}", result, holds=holds, style=style)


async def residue(stage: Stage) -> None:
    text = "Is allergic to penicillin"
    write = ("carol", "POST", "memories", {"id": "allergy", "content": text, "scope": "user"})
    out.print("   The file is real SQLite. The demo writes its rows for the vendor, as Mem0 would.", style="dim")
    stage.act(guarded=False)
    await stage.step("carol stores her allergy", write, "201")
    stage.bare_history.note("ADD", "allergy", new=text)
    await stage.step("she deletes it", ("carol", "DELETE", "memories/allergy"), "200")
    stage.bare_history.note("DELETE", "allergy", old=text)
    await stage.step("she reads it", ("carol", "GET", "memories/allergy"), "404")
    await _scan(stage.bare_history, "penicillin", copies=2, style="red")
    stage.act(guarded=True)
    await stage.step("carol stores her allergy", write, "201 verified")
    stage.guarded_history.note("ADD", "allergy", new=text)
    await _scan(stage.guarded_history, "penicillin", copies=1)
    await _erase(stage, "allergy", records=1)
    await _scan(stage.guarded_history, "penicillin", copies=0, style="green")


SCENES = [
    ("A 300-second session note is stored tenant-wide, for ever", promotion),
    ("A forget is 'confirmed' by an empty read, while another spelling still answers", false_forget),
    ("A delete leaves derived facts dangling", provenance),
    ("A deleted memory is still in the vendor's history file", residue),
]
