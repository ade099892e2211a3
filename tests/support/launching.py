"""Fixtures for tests that run the gateway as real processes."""

import aiohttp
import pytest

from gateway.simulator import Simulator
from tests.support.served import ANY_PORTS, MEMWARDEN, Served, environment


@pytest.fixture
async def sim():
    async with Simulator() as simulator:
        yield simulator


@pytest.fixture
async def launch(tmp_path):
    """Runs any command that ends in a gateway, and kills what is left of it after the test."""
    launched = []
    async with aiohttp.ClientSession() as session:

        def launch(command, env):
            launched.append(Served(command, env, tmp_path, session))
            return launched[-1]

        yield launch
    for served in launched:
        served.kill_all()


@pytest.fixture
def serve(launch, sim, tmp_path):
    """`memwarden serve` in front of the simulator. Keyword arguments are MEMWARDEN_ variables."""

    def serve(*flags, under=(), env=None, **settings):
        settings = {"upstream": sim.url, "profile": "reference", "data_dir": tmp_path / "data"} | settings
        variables = {f"MEMWARDEN_{name.upper()}": str(value) for name, value in settings.items()}
        return launch([*under, *MEMWARDEN, "serve", *flags], environment(**ANY_PORTS | variables | (env or {})))

    return serve
