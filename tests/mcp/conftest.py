import pytest

from tests.mcp.support import STAND_IN


@pytest.fixture
def graph(tmp_path):
    return tmp_path / "graph.jsonl"


@pytest.fixture
def start_local(start, graph):
    """Starts a gateway that runs a stdio server itself."""

    def start_local(command=STAND_IN, settings=None, **policy):
        upstream = {"command": command, "env": {"MEMORY_FILE_PATH": str(graph)}}
        settings = {"timeouts": {"check": 60}, **(settings or {})}
        return start(
            profile="mcp-server-memory",
            policy={"upstream": upstream, "reply_deadline": 60, **policy},
            settings=settings,
        )

    return start_local
