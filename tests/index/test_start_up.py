import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from gateway.index.connection import IndexUnusable, connect, durability_warnings
from gateway.index.embedded import EmbeddedRedis, find_server
from tests.support.waiting import until


async def test_losing_redis_while_starting_is_a_clear_error(own_redis):
    redis = connect(own_redis.url, 5)
    assert await durability_warnings(redis) == []
    own_redis.stop()
    with pytest.raises(IndexUnusable, match="cannot use Redis"):
        await durability_warnings(redis)
    await redis.aclose()


async def test_an_embedded_redis_that_stops_on_a_full_disk_names_the_disk(monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(IndexUnusable, match=f"the disk that holds {tmp_path}/index is full"):
        await EmbeddedRedis(shutil.which("false"), tmp_path).start()


@pytest.mark.parametrize("free", [0, 2**30])
async def test_a_request_that_loses_the_embedded_redis_is_told_if_the_disk_is_full(start, monkeypatch, tmp_path, free):
    await (embedded := EmbeddedRedis(find_server(), tmp_path / "embedded")).start()
    try:
        stack = await start(redis=embedded.url)
    finally:
        await embedded.stop()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    refused = await stack.alice.write("note")
    assert refused.status == 503 and not stack.mutations()
    assert ("disk that holds its data is full" in refused.json["message"]) is (free == 0)


async def test_a_redis_that_cannot_save_names_its_disk(start, own_redis):
    stack = await start(redis=own_redis.url)
    # Saving fails because a directory stands where the file should go.
    Path(own_redis.client.config_get("dir")["dir"], "dump.rdb").mkdir()
    own_redis.client.config_set("save", "3600 1000")
    own_redis.client.bgsave()
    await until(lambda: own_redis.client.info("persistence")["rdb_last_bgsave_status"] == "err")
    refused = await stack.alice.write("note")
    own_redis.client.config_set("save", "")
    assert refused.status == 503 and "disk" in refused.json["message"] and not stack.mutations()
