"""A privacy request through the proxy, on the real Mem0 and its history database."""

import contextlib
import sqlite3

import pytest

from tests.vendors.gateways import guard, ruling

pytestmark = pytest.mark.vendor


def dump(server):
    with contextlib.closing(sqlite3.connect(server.home / "history.db")) as database:
        return "\n".join(database.iterdump())


def say(through, user, text, **scope):
    body = {"messages": [{"role": "user", "content": text}], "user_id": user, **scope}
    return [each["id"] for each in through.http.post("/memories", json=body).json()["results"]]


def test_a_subject_leaves_no_text_in_the_api_the_database_or_the_next_prompt(quiet_vendor, owner):
    # Other tests leave history whose owner is unknown, which would keep the verdict from `verified`.
    server, other = quiet_vendor("mem0-oss"), f"{owner}a"
    storage = [{"type": "mem0_history", "sqlite": str(server.home / "history.db")}]
    say(server, owner, f"{owner} has PIN 9931", run_id="r&1")
    say(server, other, f"{other} has PIN 1234")
    theirs = [line for line in dump(server).splitlines() if other in line]
    with guard(server, "mem0-oss") as gateway:
        (left,) = gateway.operate("exports", subject=owner).json()["out_of_reach"]
        assert "history table" in left
    with guard(server, "mem0-oss", storage=storage) as gateway:
        (tea,) = say(gateway, owner, f"{owner} has tea")
        assert ruling(gateway.http.delete(f"/memories/{tea}")) == (200, "verified", None)
        assert f"{owner} has tea" not in dump(server)
        say(server, owner, f"{owner} has a cat")
        export = gateway.operate("exports", subject=owner).json()
        assert export["out_of_reach"] == []
        assert sorted(row["table"] for row in export["rows"]) == ["history", "history", "messages", "messages"]
        decision = gateway.operate("erasures", subject=owner).json()["decision"]
        assert gateway.event(decision=decision, followed_derived=True)["verdict"] == "verified"
    assert say(server, owner, "keep that in mind") == []
    assert f"{owner} has" not in dump(server) + server.http.get("/memories", params={"top_k": 1000}).text
    assert len(theirs) == 2 and [line for line in dump(server).splitlines() if other in line] == theirs
