import secrets

import pytest
import yaml

from gateway.simulator import Simulator
from tests.operations.support import Fleet


@pytest.fixture
async def fleet(start, tmp_path):
    """Starts two tenants from a directory, each with a vendor of its own. The arguments add to their policies."""
    async with Simulator() as one, Simulator() as other:

        async def fleet(acme=None, globex=None, settings=None, **options):
            suffix, directory = secrets.token_hex(3), tmp_path / "tenants"
            directory.mkdir()
            for name, vendor, more in (("acme", one, acme), ("globex", other, globex)):
                match, upstream = {"api_keys": [f"{name}-key"]}, {"url": vendor.url}
                policy = {"tenant": f"{name}-{suffix}", "match": match, "upstream": upstream, **(more or {})}
                (directory / f"{name}.yaml").write_text(yaml.safe_dump(policy))
            settings = settings(suffix) if callable(settings) else settings or {}
            stack = await start(simulator=one, settings={"policy": str(directory), **settings}, **options)
            return Fleet(stack, directory, suffix, acme=one, globex=other)

        yield fleet
