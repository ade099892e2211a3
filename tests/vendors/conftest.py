import contextlib
import functools
import uuid

import pytest

from tests.vendors.gateways import guard, profile_of
from tests.vendors.servers import serve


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


@pytest.fixture
def owner():
    """A user name of this test's own, since servers are shared."""
    return f"u{uuid.uuid4().hex[:12]}"
