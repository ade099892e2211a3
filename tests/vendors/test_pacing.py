"""The gateway's own calls leave the vendor's rate limit to its clients."""

import time

import pytest

from tests.vendors.dialects import Mem0
from tests.vendors.gateways import guard
from tests.vendors.processes import wait_for

pytestmark = pytest.mark.vendor


def polls(server, reply):
    return server.control()["requests"].count(f"GET /v1/event/{reply.json()['event_id']}/")


def test_own_calls_wait_out_retry_after_while_a_clients_go_through(quiet_vendor, owner):
    server = quiet_vendor("mem0")
    with guard(server, "mem0") as gateway:
        app = Mem0(gateway.http, owner)
        with server.held():
            reply = app.write("Likes tea", infer=True)
            began = time.monotonic()
            server.control(throttled=3)
            wait_for(lambda: server.control()["throttled"] == 0)
            assert time.monotonic() - began > 2  # Three polls, each a second after the last refusal.
            assert app.listing().status_code == 200
        assert gateway.outcome(reply) == ("verified", None)


def test_own_calls_keep_to_the_budget_and_a_clients_are_not_held_back(vendor, owner):
    server = vendor("mem0")
    with guard(server, "mem0", upstream={"calls_per_minute": 6}) as gateway, server.held():
        app = Mem0(gateway.http, owner)
        began = time.monotonic()
        replies = [app.write(f"Fact {number}", infer=True) for number in range(8)]
        assert [app.listing().status_code for _ in range(20)] == [200] * 20
        wait_for(lambda: sum(polls(server, reply) for reply in replies))
        # One call every ten seconds, and ten seconds' worth in advance.
        assert sum(polls(server, reply) for reply in replies) <= 2 + (time.monotonic() - began) / 10
