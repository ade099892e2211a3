"""A refusal reaches the application as its SDK's own exception, and the SDK does not retry it."""

import pytest

from tests.vendors.gateways import guard
from tests.vendors.sdks import SdkError, connect

pytestmark = pytest.mark.vendor
RECORD = "agent_memory_client.models.ClientMemoryRecord(text='tea', user_id='u')"


@pytest.mark.parametrize(
    ("name", "write", "exception"),
    [
        ("langgraph", "client.store.put_item(['u'], 'k', {'text': 'tea'})", "UnprocessableEntityError"),
        ("mem0", "client.add('tea', user_id='u')", "ValidationError"),
        ("zep", "client.graph.episode.add('0b9c6a52-3f1e-4d7a-9c58-2e4f6a8b1d30', data='tea')", "ApiError"),
        ("supermemory", "client.add('u', content='tea')", "UnprocessableEntityError"),
        ("redis-agent-memory", f"client.create_long_term_memory([{RECORD}])", "MemoryServerError"),
    ],
)
def test_a_refused_write_raises_with_our_message_and_is_sent_once(vendor, name, write, exception):
    with guard(vendor(name), name, writes={"scopes": {"*": {"ephemeral": True}}}) as gateway:
        with connect(name, gateway.url) as sdk, pytest.raises(SdkError, match="This scope needs a TTL") as raised:
            sdk(write)
        assert raised.value.kind == exception
        assert gateway.event("write_refused")["reason"] == "ttl_required"
        assert len(gateway.events("write_refused")) == 1
