"""A pytest plugin for the tests that come with Chroma. It keeps those that call a server, and lets none download."""

import os

import httpx
import pytest
from chromadb.api.fastapi import FastAPI
from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2


def pytest_collection_modifyitems(items):
    """The async client sends the same requests."""
    items[:] = [item for item in items if "system" in item.fixturenames and "async_integration" not in item.name]


@pytest.fixture(autouse=True, scope="session")
def _reset_directly_and_download_nothing():
    """The gateway refuses a reset, and tells its caller to send it to the server."""
    with (
        httpx.Client(base_url=os.environ["DIRECT_URL"], trust_env=False) as http,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(FastAPI, "reset", lambda _: http.post("/api/v2/reset").raise_for_status().json())
        patch.setattr(ONNXMiniLM_L6_V2, "_download_model_if_not_exists", lambda _: pytest.skip("needs a download"))
        yield
