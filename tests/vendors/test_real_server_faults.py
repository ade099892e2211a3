"""How the real mem0ai library and mcp-memory-service fail with no gateway in front of them."""

import pytest

pytestmark = pytest.mark.vendor


@pytest.fixture
def mem0(vendor):
    return vendor("mem0-oss").http


@pytest.fixture
def service(vendor):
    return vendor("mcp-memory-service").http


def add(mem0, text, **fields):
    reply = mem0.post("/memories", json={"messages": [{"role": "user", "content": text}], **fields})
    return [result["id"] for result in reply.raise_for_status().json()["results"]]


def listed(mem0, **query):
    return [memory["memory"] for memory in mem0.get("/memories", params=query).json()["results"]]


def store(service, text, **fields):
    return service.post("/api/memories", json={"content": text, **fields}).raise_for_status().json()


@pytest.mark.parametrize(("name", "path"), [("mem0-oss", "/memories"), ("mcp-memory-service", "/api/memories")])
def test_a_wrong_key_is_refused(vendor, name, path):
    server = vendor(name)
    assert server.http.get(path, headers=dict.fromkeys(server.headers, "Bearer wrong")).status_code == 401


def test_mem0_drops_a_misspelt_scope_and_a_ttl(mem0, owner):
    (key,) = add(mem0, "scratch note", user_id=owner, runId="r1", ttl=300, infer=False)
    assert mem0.get(f"/memories/{key}").json().keys() & {"user_id", "run_id", "expiration_date"} == {"user_id"}


def test_mem0_shows_a_run_to_wider_scopes(mem0, owner):
    add(mem0, "run note", user_id=owner, run_id="r1")
    assert listed(mem0, user_id=owner) == ["run note"]
    assert listed(mem0, user_id=owner, run_id="r2") == []


def test_mem0_only_hides_what_has_expired(mem0, owner):
    (key,) = add(mem0, "old code", user_id=owner, expiration_date="2020-01-01")
    assert listed(mem0, user_id=owner) == []
    assert mem0.get(f"/memories/{key}").json()["memory"] == "old code"


def test_mem0_keeps_deleted_text_in_history(mem0, owner):
    (key,) = add(mem0, "a secret", user_id=owner)
    assert [mem0.delete(f"/memories/{key}").status_code for _ in range(2)] == [200, 404]
    assert mem0.get(f"/memories/{key}").json() is None
    assert "a secret" in mem0.get(f"/memories/{key}/history").text


def test_mem0_reads_other_spellings_of_an_id(mem0, owner):
    (key,) = add(mem0, "a note", user_id=owner)
    assert [mem0.get(f"/memories/{other}").json()["id"] for other in (key.upper(), key.replace("-", ""))] == [key, key]


def test_mem0_sends_deleted_text_to_the_model_again(mem0, owner):
    add(mem0, "the locker code is 9931", user_id=owner)
    mem0.delete("/memories", params={"user_id": owner})
    assert listed(mem0, user_id=owner) == []
    add(mem0, "keep that in mind", user_id=owner)
    assert listed(mem0, user_id=owner) == ["the locker code is 9931"]


def test_mem0_loses_the_ttl_of_a_duplicate(mem0, owner):
    (key,) = add(mem0, "likes green tea", user_id=owner)
    assert add(mem0, "likes green tea", user_id=owner, expiration_date="2999-01-01") == []
    assert "expiration_date" not in mem0.get(f"/memories/{key}").json()


@pytest.mark.parametrize("selector", [{"runId": "r2"}, {"user_id": "*"}])
def test_mem0_widens_a_delete(mem0, owner, selector):
    assert add(mem0, "first run", user_id=owner, run_id="r1")
    mem0.delete("/memories", params={"user_id": owner} | selector)
    assert listed(mem0, user_id=owner) == []


def test_mem0_works_after_a_reset(mem0, owner):
    add(mem0, "before", user_id=owner)
    mem0.post("/reset").raise_for_status()
    add(mem0, "after", user_id=owner)
    assert listed(mem0) == ["after"]
    assert mem0.get("/entities").json() == [{"id": owner, "type": "user", "total_memories": 1}]


def test_the_service_answers_404_from_the_wrong_store(service, owner):
    path = f"/api/memories/{store(service, 'The boiler was serviced in March', store=owner)['content_hash']}"
    assert [service.delete(path).status_code, service.get(path).status_code] == [404, 404]
    assert service.get(path, params={"store": owner}).status_code == 200


def test_the_service_puts_a_misspelt_store_in_the_default_one(service, owner):
    key = store(service, "Parking is on level four", Store=owner)["content_hash"]
    assert service.get(f"/api/memories/{key}", params={"store": "default"}).status_code == 200


def test_the_service_echoes_a_ttl_and_ignores_it(service):
    key = store(service, "Violin lessons moved to Thursday", metadata={"expires_at": "2020-01-01"})["content_hash"]
    assert service.get(f"/api/memories/{key}").json()["metadata"]["expires_at"] == "2020-01-01"


def test_the_service_takes_deleted_text_back_under_the_same_id(service):
    key = store(service, "The invoice number is 8841")["content_hash"]
    service.delete(f"/api/memories/{key}").raise_for_status()
    assert store(service, "The invoice number is 8841")["content_hash"] == key


def test_the_service_names_another_store_in_a_refusal_inside_a_200(service, owner):
    store(service, "Keeps two tortoises", store=owner)
    refusal = store(service, "Keeps two tortoises", store="other")
    assert refusal["success"] is False
    assert owner in refusal["message"]
