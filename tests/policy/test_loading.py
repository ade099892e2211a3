import hashlib

import pytest

from gateway.policy.documents import ConfigError
from gateway.policy.loading import load_policies
from gateway.policy.tenant import Policy

DIGEST = hashlib.sha256(b"hunter2").hexdigest()
JWT = "{jwt: {jwks_url: 'http://127.0.0.1/k', issuer: i, audience: a, claim: org, values: [%s]}}"
HEADER = "{header: {name: %s, values: [x], trusted_proxies: [%s]}}"


def clashing_keys(directory, **options):
    try:
        load_policies(str(directory), **options)
    except ConfigError as error:
        assert "hunter2" not in str(error)
        return [problem.key for problem in error.problems]
    return []


def test_without_a_source_there_is_one_tenant_with_the_models_defaults():
    [loaded] = load_policies(None)
    assert (loaded.policy, loaded.source) == (Policy.model_construct(tenant="default"), None)


def test_presets():
    [strict], [observe] = load_policies("STRICT"), load_policies("observe")
    writes, forgets, routes = strict.policy.writes, strict.policy.forgets, strict.policy.routes
    assert (writes.probe, writes.on_unverified, routes.unknown, routes.prose) == ("always", "block", "refuse", "refuse")
    assert (forgets.on_unverified, forgets.reanimation, forgets.allow_reaffirm) == ("fail", "reject", False)
    assert (strict.policy.mode, observe.policy.mode) == ("enforce", "observe")


def test_a_file_is_merged_over_its_preset_key_by_key(write):
    path = write("tenant: a\nextends: Strict\nwrites: {probe: never}\nforgets: {rechecks: []}\nroutes:\n")
    policy = load_policies(str(path))[0].policy
    assert (policy.writes.probe, policy.writes.on_unverified) == ("never", "block")
    assert (policy.forgets.rechecks, policy.routes.unknown) == ([], "refuse")


def test_a_directory_gives_its_yaml_files_only(write, tmp_path):
    write("tenant: a\nmatch: {hosts: [a]}", "a.yaml")
    write("tenant: b\nmatch: {hosts: [b]}", "b.YML")
    for other in (".a.yaml", "..data/a.yaml", "a.test.yaml", "b.test.yml", "a.yaml~", "README.md", "old/c.yaml"):
        write("not: a policy", other)
    found = [(loaded.policy.tenant, loaded.source.name) for loaded in load_policies(str(tmp_path))]
    assert found == [("a", "a.yaml"), ("b", "b.YML")]


def test_sources_that_hold_no_policy(write, tmp_path):
    tests = write("cases: []", "a.test.yaml")
    for source, advice in [("strcit", "did you mean strict"), (tmp_path, "holds no policy"), (tests, "policy tests")]:
        with pytest.raises(ConfigError, match=advice):
            load_policies(str(source))


def test_paths_start_from_the_file_and_secret_files_are_listed(write, tmp_path):
    secret = write("hunter2\r\n".encode("utf-8-sig"), "secrets/key")
    path = write("tenant: a\nmatch: {api_keys: [{file: secrets/key}]}\nupstream: {profile: mine.yaml}")
    [loaded] = load_policies(str(path))
    assert loaded.policy.match.key_digests() == {DIGEST}
    assert (loaded.files, loaded.policy.upstream.profile) == ((secret,), str(tmp_path / "mine.yaml"))
    secret.unlink()
    with pytest.raises(ConfigError) as caught:
        load_policies(str(path))
    assert caught.value.files == (secret,)


def test_the_revision_follows_meaning_and_not_spelling_or_secrets(write):
    def revision(text):
        return load_policies(str(write(f"tenant: a\n{text}")))[0].revision

    assert revision("") == revision("# note\nreply_deadline: PT5S") != revision("reply_deadline: 6s")
    secrets = "match: {{api_keys: [{0}], api_key_sha256: [{0}]}}\nwebhook: {{url: 'http://127.0.0.1/{0}'}}"
    assert revision(secrets.format("a" * 64)) == revision(secrets.format("b" * 64))


def test_problems_within_and_between_files_come_together(write, tmp_path):
    write("tenant: a\nmatch: {hosts: [a]}", "1.yaml")
    write("tenant: b\nmode: lax", "2.yaml")
    write("tenant: a", "3.yaml")
    assert clashing_keys(tmp_path) == ["mode", "match", "tenant"]


@pytest.mark.parametrize(
    ("first", "second", "keys"),
    [
        ("{api_keys: [hunter2]}", "{api_keys: [x, hunter2]}", ["match.api_keys"]),
        ("{api_keys: [hunter2]}", f"{{api_key_sha256: [{DIGEST.upper()}]}}", ["match.api_key_sha256"]),
        ("{api_keys: [hunter2]}", "{api_keys: [Hunter2]}", []),
        ("{hosts: [a.example]}", "{hosts: [A.Example.]}", ["match.hosts"]),
        (JWT % "x, y", JWT % "y", ["match.jwt"]),
        (JWT % "x", JWT % "y", []),
        (HEADER % ("X-T", "127.0.0.0/8"), HEADER % ("x-t", "127.0.0.2"), ["match.header"]),
        (HEADER % ("X-T", "127.0.0.1"), HEADER % ("X-T", "127.0.0.2, '::1'"), []),
    ],
)
def test_overlapping_matches(write, tmp_path, first, second, keys):
    write(f"tenant: a\nmatch: {first}", "a.yaml")
    write(f"tenant: b\nmatch: {second}", "b.yaml")
    assert clashing_keys(tmp_path) == keys


def test_a_shared_secret_cannot_sign_tokens(write):
    with pytest.raises(ConfigError, match=r"match.jwt.algorithms\[0\]: must be one of RS256"):
        load_policies(str(write("tenant: a\nmatch: " + (JWT % "x").replace("claim:", "algorithms: [HS256], claim:"))))


@pytest.mark.parametrize(
    ("first", "second", "overlap"),
    [
        ("user_id: acme-*", "user_id: globex-*", False),
        ("user_id: acme-*", "user_id: acme-1", True),
        ("user_id: acme*", "user_id: acme-eu-*", True),
        ("user_id: acme-*", "user_id: acme", False),
        ("namespace: acme", "namespace: acme", True),
        ("namespace: acme", "namespace: acme.eu", True),
        ("namespace: acme", "namespace: acme2", False),
        ("user_id: a", "agent_id: b", True),
        ("user_id: a, agent_id: x", "user_id: a, agent_id: y", False),
        ("", "", False),
    ],
)
def test_overlapping_ownership(write, tmp_path, first, second, overlap):
    for one, two in [(first, second), (second, first)]:
        write(f"tenant: a\nmatch: {{hosts: [a]}}\nowns: {{{one}}}", "a.yaml")
        write(f"tenant: b\nmatch: {{hosts: [b]}}\nowns: {{{two}}}", "b.yaml")
        assert clashing_keys(tmp_path) == (["owns"] if overlap else [])


def test_ownership_overlaps_only_on_one_upstream_however_it_is_spelt(write, tmp_path):
    write("tenant: a\nmatch: {hosts: [a]}\nowns: {user_id: x}", "a.yaml")
    write("tenant: b\nmatch: {hosts: [b]}\nowns: {user_id: x}\nupstream: {url: 'http://LOCALHOST:80/'}", "b.yaml")
    assert clashing_keys(tmp_path, default_upstream="http://localhost") == ["owns"]
    assert clashing_keys(tmp_path, default_upstream="http://localhost:81") == []
