import contextlib
import functools
import re
import uuid

import pytest

from tests.vendors.gateways import guard, profile_of
from tests.vendors.programs import run_program
from tests.vendors.servers import serve


def pytest_itemcollected(item):
    """One worker takes all of a vendor's tests, so that its server starts once."""
    named = re.search(r"hindsight|langgraph|mcp.memory|mem0|zep|supermemory|redis", item.nodeid)
    item.add_marker(pytest.mark.xdist_group(named[0].replace("_", "-") if named else item.path.stem))
    if "hindsight" in item.name and item.get_closest_marker("vendor"):
        item.add_marker(pytest.mark.heavy)


@pytest.fixture(scope="session")
def vendor():
    """`vendor(name)` gives that server, started on first use and shared until the session ends."""
    with contextlib.ExitStack() as started:
        yield functools.cache(lambda name: started.enter_context(serve(name)))


@pytest.fixture(scope="module")
def quiet_vendor():
    """The same, but no shared gateway's rechecks reach it: for tests that count requests."""
    with contextlib.ExitStack() as started:
        yield functools.cache(lambda name: started.enter_context(serve(name)))


@pytest.fixture(scope="session")
def guarded(vendor):
    """`guarded(name)` gives a shared gateway in front of that server, with the default policy's rules."""
    with contextlib.ExitStack() as started:
        yield functools.cache(lambda name: started.enter_context(guard(vendor(name), profile_of(name))))


@pytest.fixture(scope="session")
def direct_results(vendor):
    """`direct_results(name)` gives what the ordinary program gets with no gateway."""
    return functools.cache(lambda name: run_program(name, vendor(name).url, f"u{uuid.uuid4().hex[:12]}"))


@pytest.fixture
def owner():
    """A user name of this test's own, since servers are shared."""
    return f"u{uuid.uuid4().hex[:12]}"
