import json
import os
import uuid

import pytest

from tests.vendors.processes import NO_TELEMETRY
from tests.vendors.servers import postgres

os.environ.update(NO_TELEMETRY)


@pytest.fixture(autouse=True)
def _own_directory(tmp_path, monkeypatch):
    """Default data directories, and the links to them, are in these two."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def owner():
    return f"u{uuid.uuid4().hex[:12]}"


@pytest.fixture
def policy(tmp_path):
    def write(**keys):
        (path := tmp_path / "policy.yaml").write_text(json.dumps({"tenant": "acme", **keys}))
        return path

    return write


@pytest.fixture(scope="session")
def postgres_url():
    with postgres() as url:
        yield url
