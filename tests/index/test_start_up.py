import pytest

from gateway.index.connection import IndexUnusable, connect, durability_warnings


async def test_losing_redis_while_starting_is_a_clear_error(own_redis):
    redis = connect(own_redis.url, 5)
    assert await durability_warnings(redis) == []
    own_redis.stop()
    with pytest.raises(IndexUnusable, match="cannot use Redis"):
        await durability_warnings(redis)
    await redis.aclose()
