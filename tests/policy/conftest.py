import os
import textwrap

import pytest


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.startswith("MEMWARDEN_"):
            monkeypatch.delenv(name)


@pytest.fixture
def write(tmp_path):
    def write(text, name="acme.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    return write
