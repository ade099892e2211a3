from pathlib import Path

import pytest

from gateway.policy.documents import ConfigError
from gateway.policy.loading import load_settings
from gateway.policy.settings import Settings, redact_url


def test_flags_beat_variables_which_beat_the_file(write, monkeypatch):
    path = write("workers: 2\nlisten: localhost:1\nephemeral: true\ntimeouts: {connect: 1, idle: 2, drain: 3}")
    for name, value in {"WORKERS": "3", "LISTEN": "localhost:2", "TIMEOUTS_IDLE": "1m", "LIMITS__BATCH": "5"}.items():
        monkeypatch.setenv(f"MEMWARDEN_{name}", value)
    settings = load_settings(path, {"workers": 4, "listen": None, "ephemeral": False, "timeouts.drain": "4s"})
    assert (settings.workers, settings.listen, settings.ephemeral) == (4, "localhost:2", False)
    assert (settings.timeouts.connect, settings.timeouts.idle, settings.timeouts.drain) == (1, 60, 4)
    assert settings.limits.batch == 5


def test_other_and_empty_variables_are_not_settings(monkeypatch):
    for name in ("MASTER_KEY", "PREVIOUS_MASTER_KEY", "ADMIN_TOKEN", "REDIS_PORT", "ANYTHING"):
        monkeypatch.setenv(f"MEMWARDEN_{name}", "x")
    monkeypatch.setenv("MEMWARDEN_WORKERS", "")
    assert load_settings(None, {}) == Settings()


def test_a_flag_makes_up_for_an_unset_variable_in_the_file(write):
    path = write("upstream: ${NO_SUCH_VARIABLE}")
    assert load_settings(path, {"upstream": "http://127.0.0.1:1"}).upstream == "http://127.0.0.1:1"


def test_a_problem_names_the_flag_variable_or_line_that_caused_it(write, monkeypatch):
    monkeypatch.setenv("MEMWARDEN_WORKERS", "many")
    monkeypatch.setenv("MEMWARDEN_TIMEOUTS__CONECT", "1s")
    with pytest.raises(ConfigError) as caught:
        load_settings(write("workers: 1\nlimits: {batch: 0}"), {"admin_listen": "9090"})
    found = {problem.key: problem for problem in caught.value.problems}
    assert {key: problem.line for key, problem in found.items()} == {
        "limits.batch": 2,
        "--admin-listen": None,
        "MEMWARDEN_WORKERS": None,
        "MEMWARDEN_TIMEOUTS__CONECT": None,
    }
    assert "did you mean connect?" in found["MEMWARDEN_TIMEOUTS__CONECT"].message


def test_paths_start_from_the_file_but_names_and_flags_stay(write, tmp_path):
    pem = write("", "a.pem")
    path = write("policy: tenants\nprofile: reference\ndata_dir: d\ntls: {cert_file: a.pem, key_file: a.pem}")
    settings = load_settings(path, {})
    assert (settings.policy, settings.profile) == (str(tmp_path / "tenants"), "reference")
    assert (settings.data_dir, settings.tls.cert_file) == (tmp_path / "d", pem)
    assert load_settings(path, {"data_dir": Path("e")}).data_dir == Path("e")
    assert load_settings(write("policy: strict"), {}).policy == "strict"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("upstream: localhost:80", "not an http"),
        ("upstream: ftp://localhost", "not an http"),
        ("upstream: http://localhost:99999", "not an http"),
        ("upstream: http://me:pw@localhost", "user or password"),
        ("upstream: http://localhost/?a=1", "query or fragment"),
        ("upstream: http://localhost/#a", "query or fragment"),
        ("redis: localhost:6379", "not a Redis URL"),
        ("listen: 127.0.0.1:9090", "same address"),
        ("timeouts: {connect: 0}", "cannot be zero"),
        ("limits: {request_bytes: '1,000'}", "not a size"),
        ("tls: {}", "tls.key_file: is required"),
        ("admin_tokens: [{name: a, token: x}, {name: a, token: y}]", "same name"),
        ("admin_tokens: [{name: a, token: x}, {name: b, token: x}]", "same token"),
        ("admin_tokens: [{name: a, token: ''}]", "secret is empty"),
        ("admin_tokens: [{name: a, token: x, tenant: }]", "is blank"),
    ],
)
def test_refused_settings(write, text, cause):
    with pytest.raises(ConfigError, match=cause):
        load_settings(write(text), {})


def test_sizes_take_units(write):
    limits = load_settings(write("limits: {request_bytes: 1.5 KiB, reply_bytes: 2MB}"), {}).limits
    assert (limits.request_bytes, limits.reply_bytes) == (1536, 2_000_000)


def test_printing_the_settings_shows_no_secret(write):
    write("redis://:hunter2@127.0.0.1/0\n", "url")
    settings = load_settings(write("redis: {file: url}\nadmin_tokens: [{name: José, token: hunter2}]"), {})
    assert settings.redis == "redis://:hunter2@127.0.0.1/0"
    assert "hunter2" not in f"{settings} {settings!r} {settings.model_dump_json()}"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("redis://me:p@ss@localhost:1/0", "redis://***@localhost:1/0"),
        ("unix:///a.sock?password=pw", "unix:///a.sock"),
        ("redis://localhost?password=p@ss", "redis://***"),
    ],
)
def test_redacted_urls(url, shown):
    assert redact_url(url) == shown
