"""The API tests that come with Chroma's package, run through the gateway on the real server."""

import re
import subprocess

import pytest

from tests.vendors.gateways import guard
from tests.vendors.processes import GUESTS, bare_environment, installed
from tests.vendors.servers import serve

pytestmark = [pytest.mark.vendor, pytest.mark.timeout(600)]


def test_chromas_own_api_tests(tmp_path):
    (tests,) = installed("chroma/lib").glob("*/site-packages/chromadb/test")
    (tmp_path / "pytest.ini").touch()
    command = [installed("chroma/bin/pytest"), "-q", "--tb=short", "-c", "pytest.ini", "-p", "no:cacheprovider"]
    command += ["-p", "chroma_own_tests", tests / "test_api.py", tests / "api"]
    # A property test that is not seeded; one that spends its time in making databases; one that uses no server.
    command += ["--ignore", tests / "api/test_limit_offset.py"]
    command += ["-k", "not test_list_databases_with_limit_offset and not test_persist_index_loading_params"]
    # A server of its own, since the tests wipe it.
    with serve("chroma") as server, guard(server, "chroma") as gateway:
        environment = bare_environment(tmp_path) | {
            "PYTHONPATH": str(GUESTS),
            "DIRECT_URL": server.url,
            "CHROMA_INTEGRATION_TEST_ONLY": "1",
            # There is no TLS, and loading the certificates for each client would take most of the time.
            "SSL_CERT_DIR": str(tmp_path),
            "CHROMA_SERVER_HOST": "127.0.0.1",
            "CHROMA_SERVER_HTTP_PORT": gateway.url.rpartition(":")[2],
        }
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-4000:]
        assert int(re.search(r"(\d+) passed", done.stdout)[1]) > 80
        assert len(gateway.events("write_verified")) > 2000
