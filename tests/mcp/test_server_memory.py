"""The real @modelcontextprotocol/server-memory, with the official client."""

import json

import pytest
from mcp import Client, StdioServerParameters

from tests.mcp.support import (
    GENERATIONS,
    MEMWARDEN,
    connect,
    create,
    delete,
    entity,
    lines_of,
    names_in,
    race,
    ruling,
    server_memory,
    text_of,
)
from tests.support.waiting import until

pytestmark = pytest.mark.vendor
VERIFIED = ("verified", None)


def over_stdio(command, graph):
    return Client(StdioServerParameters(command=command[0], args=command[1:], env={"MEMORY_FILE_PATH": str(graph)}))


def guarded(graph):
    options = ["--profile", "mcp-server-memory", "--data-dir", str(graph.with_name("data"))]
    return over_stdio([*MEMWARDEN, "mcp", *options, "--", *server_memory()], graph)


def stored(graph):
    return [line["name"] for line in lines_of(graph) if line["type"] == "entity"]


def relate(client, *edges):
    relations = [dict(zip(("from", "relationType", "to"), edge.split(), strict=True)) for edge in edges]
    return client.call_tool("create_relations", {"relations": relations})


async def test_directly_a_concurrent_write_undoes_an_acknowledged_delete(graph):
    async with over_stdio(server_memory(), graph) as client:
        undone, lost = await race(client, client, 50)
    print(f"directly: of 50 rounds, {undone} deletes undone and {lost} creates lost")
    assert undone > 0


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_over_http_no_delete_is_undone(start_local, graph, mode):
    stack = await start_local(server_memory())
    async with connect(stack.gateway.url, mode) as client:
        assert client.protocol_version == GENERATIONS[mode]
        assert await race(client, client, 50) == (0, 0)
    assert stored(graph) == [f"y{number}" for number in range(50)]
    assert [event["attempts"] for event in stack.events("forget_verified")] == [1] * 50


async def test_over_stdio_no_delete_is_undone(graph):
    async with guarded(graph) as client:
        assert await race(client, client, 50) == (0, 0)
    assert stored(graph) == [f"y{number}" for number in range(50)]


async def test_nor_by_a_second_desktop_client(graph):
    async with guarded(graph) as one, guarded(graph) as other:
        assert await race(one, other, 50) == (0, 0)
    assert stored(graph) == [f"y{number}" for number in range(50)]


async def test_another_spelling_is_named_and_left_alone(graph):
    async with guarded(graph) as client:
        await create(
            client, entity("user_pref_timezone", "Europe/Oslo"), entity("User_Pref_Timezone", "America/Denver")
        )
        result = await delete(client, "user_pref_timezone")
        assert ruling(result) == ("unverified", "other_spelling")
        assert result.meta["memwarden/other-names"] == ["User_Pref_Timezone"]
        assert "not verified" in text_of(result) and '"User_Pref_Timezone"' in text_of(result)
        assert stored(graph) == ["User_Pref_Timezone"]
        assert ruling(await delete(client, "User_Pref_Timezone")) == VERIFIED


async def test_an_entity_that_is_created_again_can_learn_what_it_had_before(graph):
    async with guarded(graph) as client:
        await create(client, entity("Ann", "Likes tea"))
        await delete(client, "Ann")
        await create(client, entity("Ann") | {"observations": []})
        observations = [{"entityName": "Ann", "contents": ["Likes tea"]}]
        assert ruling(await client.call_tool("add_observations", {"observations": observations})) == VERIFIED
        assert (await client.call_tool("read_graph", {})).structured_content["entities"] == [entity("Ann", "Likes tea")]


async def test_the_server_answers_for_a_deleted_entity_and_for_a_name_that_is_taken(graph):
    async with guarded(graph) as client:
        await create(client, "Ann", "Bob")
        await create(client, "Ann", "Cy")
        assert ruling(await create(client, entity("Bob", "other"), "Di")) == ("enforced", "nothing_stored")
        assert ruling(await delete(client, "Ann")) == VERIFIED
        added = await client.call_tool("add_observations", {"observations": [{"entityName": "Ann", "contents": ["a"]}]})
        assert "Entity with name Ann not found" in text_of(added)
        deletions = [{"entityName": name, "observations": [f"about {name}"]} for name in ("Ann", "Bob")]
        assert not (await client.call_tool("delete_observations", {"deletions": deletions})).is_error
    assert [line["observations"] for line in lines_of(graph) if line["name"] == "Bob"] == [[]]


async def test_a_name_that_never_existed_is_absent(graph):
    async with guarded(graph) as client:
        result = await delete(client, "nobody")
    assert ruling(result) == ("absent", "nothing_to_forget")
    assert "not verified" in text_of(result) and not result.is_error


async def test_a_deleted_source_is_a_tombstone_in_the_lineage(start_local, graph):
    stack = await start_local(server_memory())
    async with connect(stack.gateway.url) as client:
        await create(client, "E1", "E2", "E3", "S1", "S2")
        assert ruling(await relate(client, "S1 derived_from E1", "S2 summarizes E1", "S1 derived_from E2")) == VERIFIED
        await relate(client, "S1 derived_from E3")
        result = await delete(client, "E1")
        assert (ruling(result), result.meta["memwarden/forget"]) == (VERIFIED, "tombstone")
        await client.call_tool("add_observations", {"observations": [{"entityName": "S1", "contents": ["more"]}]})
    assert "E1" not in graph.read_text()
    for root, others in {"S1": {"E2": "live", "E3": "live"}, "S2": {}}.items():
        nodes = (await stack.operate("GET", f"lineage?id={root}")).json["nodes"]
        assert {key: node["state"] for key, node in nodes.items()} == {root: "live", "E1": "tombstoned", **others}
        assert nodes["E1"]["tombstone"]["id"] == result.meta["memwarden/decision"]


async def test_an_erase_follows_derivations_and_no_other_relation(start_local, graph):
    stack = await start_local(server_memory())
    async with connect(stack.gateway.url) as client:
        await create(client, "Acme", "Alice", "digest")
        await relate(client, "Alice works_at Acme", "digest derived_from Acme")
        assert ruling(await delete(client, "Acme", meta={"memwarden/forget": "erase"})) == VERIFIED
    assert stored(graph) == ["Alice"]


async def test_a_relation_to_a_deleted_entity_is_kept_in_the_lineage_and_out_of_reads(start_local):
    stack = await start_local(server_memory())
    async with connect(stack.gateway.url) as client:
        await create(client, "E1", "S1")
        await delete(client, "E1")
        assert not (await relate(client, "S1 derived_from E1")).is_error
        assert (await client.call_tool("open_nodes", {"names": ["S1"]})).structured_content["relations"] == []
    assert (await stack.operate("GET", "lineage?id=S1")).json["nodes"]["E1"]["state"] == "tombstoned"


async def test_a_record_that_comes_back_is_in_no_copy_of_any_read_and_is_deleted_again(start_local, graph):
    stack = await start_local(server_memory(), exclusive=True)
    async with connect(stack.gateway.url) as client:
        await create(client, entity("gone", "a secret"), "kept")
        backup = graph.read_text()
        await delete(client, "gone")
        graph.write_text(backup)
        resource = await client.read_resource("memory://knowledge-graph")
        assert json.loads(resource.contents[0].text) == {"entities": [entity("kept")], "relations": []}
        for tool, arguments in {"read_graph": {}, "search_nodes": {"query": "e"}}.items():
            result = await client.call_tool(tool, arguments)
            assert json.loads(text_of(result)) == result.structured_content == json.loads(resource.contents[0].text)
    await stack.event("resurrection_detected")
    await until(lambda: stored(graph) == ["kept"])


async def test_an_edited_entity_still_expires_and_a_deleted_one_can_be_restored(start_local, graph):
    stack = await start_local(server_memory())
    async with connect(stack.gateway.url) as client:
        await create(client, "lasting")
        assert ruling(await create(client, "brief", meta={"memwarden/ttl": 3})) == ("enforced", "ttl_held_by_gateway")
        await client.call_tool("add_observations", {"observations": [{"entityName": "brief", "contents": ["more"]}]})
        await delete(client, "lasting")
        await until(lambda: stored(graph) == [])
        assert (await stack.operate("POST", "restores", json={"record": "lasting"})).status == 200
        assert await names_in(client) == ["lasting"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("add_observations", {"observations": [{"entityName": "ann", "contents": ["is away"]}]}),
        ("delete_observations", {"deletions": [{"entityName": "ann", "observations": ["is away"]}]}),
        ("create_relations", {"relations": [{"from": "ann", "to": "bob", "relationType": "visits"}]}),
    ],
)
@pytest.mark.parametrize("own_ttl", [None, 600, 30])
async def test_a_ttl_on_a_part_never_becomes_that_of_its_entity(start_local, tool, arguments, own_ttl):
    stack = await start_local(server_memory())
    async with connect(stack.gateway.url) as client:
        await create(client, "ann", "bob", meta=own_ttl and {"memwarden/ttl": own_ttl})
        deadline = (await stack.tenant.index.entry("ann")).deadline
        edited = await client.call_tool(tool, arguments, meta={"memwarden/ttl": 60})
        assert (ruling(edited) == ("violated", "merged_into_wider_record")) is (own_ttl != 30)
        assert (await stack.tenant.index.entry("ann")).deadline == deadline


async def test_batches_get_the_worst_verdict_and_existing_names_store_nothing(start_local, graph):
    stack = await start_local(server_memory())
    async with connect(stack.gateway.url) as client:
        assert ruling(await create(client, "a", "b/c", "Zoë %2F")) == VERIFIED
        assert ruling(await create(client, entity("a", "other text"), "d")) == ("enforced", "nothing_stored")
        assert ruling(await create(client, entity("a", "other text"))) == ("enforced", "nothing_stored")
        assert "give each a name" in text_of(await create(client, "e", ""))
        assert ruling(await delete(client, "a", "nobody", "b/c")) == VERIFIED
        assert ruling(await delete(client, "a", "Zoë %2F")) == VERIFIED
        again = await delete(client, "a")
        assert (ruling(again), text_of(again)) == (VERIFIED, "Entities deleted successfully")
    assert stored(graph) == ["d"]


async def test_the_checks_of_a_large_batch_do_not_time_each_other_out(start_local, graph):
    stack, names = (
        await start_local(server_memory(), settings={"timeouts": {"check": 5}}),
        [f"n{n}." for n in range(300)],
    )
    async with connect(stack.gateway.url) as client:
        assert ruling(await create(client, *names)) == VERIFIED
        assert ruling(await delete(client, *names)) == VERIFIED
    assert stored(graph) == []


async def test_deleting_an_observation_claims_nothing(start_local, graph):
    stack = await start_local(server_memory())
    async with connect(stack.gateway.url) as client:
        await create(client, entity("a", "stays", "goes"))
        result = await client.call_tool(
            "delete_observations", {"deletions": [{"entityName": "a", "observations": ["goes"]}]}
        )
        assert ruling(result) == (None, None) and "not verified" in text_of(result)
        assert lines_of(graph)[0]["observations"] == ["stays"]
        assert ruling(await delete(client, "a")) == VERIFIED


async def test_an_ordinary_session_gets_what_it_would_get_directly(graph):
    edge = {"from": "a", "to": "b", "relationType": "knows"}
    script = [
        ("create_entities", {"entities": [entity("a"), entity("b")]}),
        ("create_entities", {"entities": []}),
        ("create_entities", {"entities": [{"name": "no type"}]}),
        ("create_relations", {"relations": [edge]}),
        ("add_observations", {"observations": [{"entityName": "a", "contents": ["ü"]}] * 2}),
        ("add_observations", {"observations": [{"entityName": "nobody", "contents": ["x"]}]}),
        ("search_nodes", {"query": "Ü"}),
        ("delete_entities", {"entityNames": ["b"]}),
        ("create_entities", {"entities": [entity("b", "anew")]}),
        ("create_relations", {"relations": [edge]}),
        ("read_graph", {}),
        ("no_such_tool", {}),
    ]

    async def transcript(opened):
        async with opened as client:
            results = [await client.call_tool(*step) for step in script]
            return client.server_info, await client.list_tools(), [r.model_dump(exclude={"meta"}) for r in results]

    assert await transcript(guarded(graph)) == await transcript(over_stdio(server_memory(), graph.with_name("direct")))
