import pickle
import traceback
from typing import Any, Literal

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import Field, field_validator

from gateway.policy.documents import ConfigError, load_model
from gateway.policy.tenant import Policy
from gateway.policy.values import Model

seeded = settings(
    derandomize=True, deadline=None, max_examples=150, database=None, suppress_health_check=list(HealthCheck)
)

CLEAN = """\
tenant: acme
mode: observe
reply_deadline: 5m
writes:
  allow_promote: true
  sensitive: [santé]
"""


def problems(path, model=Policy):
    with pytest.raises(ConfigError) as caught:
        load_model(path, model)
    return caught.value.problems


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("observe", "OBSERVE").replace("true", "Yes"),
        CLEAN.replace("5m", "300"),
        f"---\n{CLEAN}---\n",
        CLEAN + "upstream: null\nforgets:\nowns:\nmatch:\nreferences:\n  fields:\n",
    ],
)
def test_files_as_people_save_them(write, saved):
    policy = load_model(write(saved), Policy)
    assert policy == Policy(
        tenant="acme", mode="observe", reply_deadline=300, writes={"allow_promote": True, "sensitive": ["santé"]}
    )


@pytest.mark.parametrize("name", ["no", "007", "true", "1.10", "1e3", "2024-01-01", "0x1F", "42"])
def test_text_keeps_its_spelling(write, name):
    policy = load_model(write(f"tenant: {name}\nmatch: {{api_keys: [{name}]}}\nowns: {{{name}: {name}}}"), Policy)
    assert (policy.tenant, policy.match.api_keys[0].get_secret_value(), policy.owns) == (name, name, {name: name})


@pytest.mark.parametrize(
    ("text", "line", "key", "advice"),
    [
        ("writes:\n  probes: never", 3, "writes.probes", "did you mean probe?"),
        ("replyDeadline: 5s", 2, "replyDeadline", "did you mean reply_deadline?"),
        ("writes:\nprobe: never", 3, "probe", "belongs under writes"),
        ("routes: {colour: red}", 2, "routes.colour", "the keys here are unknown, prose"),
        ("mode: observe\nmode: enforce", 3, "mode", "first given on line 2"),
        ("writes:\n\tprobe: never", 3, "probe", "use spaces"),
        ("mode: enforced", 2, "mode", "did you mean enforce?"),
        ("mode:", 2, "mode", "has no value"),
        ("mode: ${NO_SUCH_VARIABLE}", 2, "mode", "NO_SUCH_VARIABLE is not set"),
        ("mode: ${MODE-observe}", 2, "mode", "malformed variable"),
        ("mode: !env MODE", 2, "mode", "tags are not supported"),
        ("match:\n  api_keys: [${KEY}]", 3, "api_keys", "needs quotes"),
        ("match:\n  api_keys: [{file: absent}]", 3, "match.api_keys[0]", "No such file"),
        ("match:\n  api_keys: []", 2, "match", "matches no request"),
        ("match:\n  hosts: ['a.example:80']", 3, "match.hosts[0]", "no scheme, port"),
        ("match:\n  header: {name: X, values: [a]}", 3, "match.header.trusted_proxies", "is required"),
        ("reply_deadline: true", 2, "reply_deadline", "not a duration"),
        ("upstream: {calls_per_minute: true}", 2, "upstream.calls_per_minute", "whole number"),
        ("upstream: {ca_file: absent.pem}", 2, "upstream.ca_file", "no such file"),
        ("upstream: http://127.0.0.1", 2, "upstream", "expected a mapping"),
        ("forgets:\n  rechecks:\n    - 1s\n    - soon", 5, "forgets.rechecks[1]", "not a duration"),
        ("references: {fields: ['a..b']}", 2, "references.fields[0]", "not a JMESPath"),
        ("writes: {sensitive: [a-type, 'a[']}", 2, "writes.sensitive[1]", "not a JMESPath"),
        ("writes: {sensitive: ['contain(a, b)']}", 2, "writes.sensitive[0]", "no function contain()"),
        ("writes: {sensitive: ['contains(a)']}", 2, "writes.sensitive[0]", "give it 2"),
        ("writes:\n  scopes:\n    user: {default_ttl: 2h, max_ttl: 1h}", 4, "writes.scopes.user", "longer than"),
        ("owns: {user_id: '*'}", 2, "owns.user_id", "not a value or a prefix"),
        ("customer: a{b}", 2, "customer", "not a valid name"),
        ("customer: 'acme\n\nmode: observe", 2, "customer", "not valid YAML"),
        ("---\ntenant: other", 3, "", "second YAML document"),
        ("```", 2, "", "Markdown fence"),
        ("mode: \x00", 2, "mode", "control character"),
        ("owns: &a {x: *a}", 2, "", "contains itself"),
        ("owns: &a {<<: *a}", 2, "", "contains itself"),
    ],
)
def test_a_problem_has_its_place_and_advice(write, text, line, key, advice):
    path = write(f"tenant: acme\n{text}\n")
    [problem] = problems(path)
    assert (problem.file, problem.line, problem.key) == (path, line, key)
    assert advice in problem.message


def test_all_problems_come_at_once_one_to_a_line(write):
    path = write('mode: ${NO_SUCH_VARIABLE}\nextends: lax\n"x\\ny\\e": 1\nwrites: {}\nwrites: {}\n')
    with pytest.raises(ConfigError) as caught:
        load_model(path, Policy)
    places = [line.removeprefix(str(path)).split(": ")[:2] for line in str(caught.value).splitlines()]
    assert places == [[":1", "mode"], [":1", "tenant"], [":2", "extends"], [":3", "x\\ny\\x1b"], [":5", "writes"]]
    assert pickle.loads(pickle.dumps(caught.value)).problems == caught.value.problems


def test_a_file_in_a_legacy_encoding_is_not_guessed_at(write):
    [problem] = problems(write(CLEAN.encode("cp1252")))
    assert "line 6; save it as UTF-8" in problem.message


def test_aliases_cannot_unfold_without_bound(write):
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 12)]
    [problem] = problems(write("\n".join(["k0: &k0 x", *levels])))
    assert "too large" in problem.message


@pytest.mark.parametrize(
    "text",
    [
        "match: {api_keys: hunter2}",
        "match: {api_keys: {hunter2}}",
        "match: {api_keys: [{hunter2: x}]}",
        "match: {api_keys: [*hunter2]}",
        "match: {api_keys: [!hunter2 x]}",
        "match: {api_keys: ['hunter2]}",
        "match: {api_keys: ['${hunter2']}",
        "match: {api_key: [hunter2]}",
        "match: {api_key_sha256: [hunter2]}",
        "upstream: {url: 'http://me:hunter2@127.0.0.1'}",
        "upstream: {service_credential: {hunter2}}",
        'upstream: {service_credential: {X: "hunter2\\r\\nY: 1"}}',
        "webhook: {url: hunter2}",
        "webhook: {url: 'http://127.0.0.1', secret:hunter2}",
        "mode: ${PASSWORD}",
        "reply_deadline: ${PASSWORD}",
    ],
)
def test_no_problem_repeats_a_secret(write, monkeypatch, text):
    monkeypatch.setenv("PASSWORD", "hunter2")
    with pytest.raises(ConfigError) as caught:
        load_model(write(f"tenant: acme\n{text}"), Policy)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value)) + repr(caught.value)


@pytest.mark.parametrize(
    ("written", "value", "read"),
    [
        ("Bearer ${V}", "k", "Bearer k"),
        ("${V:-spare}", "k", "k"),
        ("${V:-spare}", "", "spare"),
        ("${NO_SUCH_VARIABLE:-spare}", "", "spare"),
        ("$${V} $V", "k", "${V} $V"),
        ("${V}", "${V}", "${V}"),
        ("${V}", "null", "null"),
        ("${V}", "x\nmode: observe", "x\nmode: observe"),
        ("${V}", "{file: x}", "{file: x}"),
    ],
)
def test_variables(write, monkeypatch, written, value, read):
    monkeypatch.setenv("V", value)
    policy = load_model(write(f"tenant: acme\nreferences:\n  non_erasable:\n    - {written}"), Policy)
    assert (policy.references.non_erasable, policy.mode) == ([read], "enforce")


def test_an_empty_default_leaves_the_key_out(write):
    policy = load_model(write("tenant: a\nmode: ${NO_SUCH_VARIABLE:-}\ncustomer: ${NO_SUCH_VARIABLE:-}"), Policy)
    assert policy == Policy(tenant="a")


class Call(Model):
    place: Literal["body", "query"] = Field("body", alias="in")
    status: int | list[int] = 200
    template: Any = None
    then: "Call | str | None" = None

    @field_validator("status")
    @classmethod
    def _is_a_status(cls, status):
        if status == 7:
            raise ValueError("7 is not an HTTP status")
        return status


def test_templates_keep_json_types_and_share_through_anchors(write):
    text = """\
        then: &shared {in: QUERY, status: [200, 404]}
        <<: *shared
        status: 204
        template: {a: [1, -2.5, 1e3, true, null, "1", no, 007, "${V}"], 404: {file: x}, on: }
    """
    call = load_model(write(text), Call, substitute=False)
    assert (call.place, call.status, call.then.status) == ("query", 204, [200, 404])
    expected = {"a": [1, -2.5, 1000.0, True, None, "1", "no", "007", "${V}"], "404": {"file": "x"}, "on": None}
    assert repr(call.template) == repr(expected)


def test_a_validator_is_reported_where_it_failed_even_inside_a_union(write):
    [problem] = problems(write("then:\n  then:\n    status: 7"), Call)
    assert (problem.line, problem.key, problem.message) == (3, "then.then.status", "7 is not an HTTP status")


words = st.text("abcnoyes-_ :#{é", max_size=8)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9).map(lambda x: round(x, 3)) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)


@seeded
@given(json_values, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_any_json_value_survives_in_a_template(write, value, encoding, newline):
    text = yaml.safe_dump({"template": value}, allow_unicode=True, line_break=newline, sort_keys=False)
    assert repr(load_model(write(text.encode(encoding)), Call).template) == repr(value)


@seeded
@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text("\n\t :-[]{}&*!|>'\"#$%<?\\ax0", max_size=6) | st.text())
def test_a_damaged_file_loads_or_is_explained(write, start, length, damage):
    path = write((CLEAN[:start] + damage + CLEAN[start + length :]).encode())
    try:
        load_model(path, Policy)
    except ConfigError as error:
        assert len(str(error).splitlines()) == len(error.problems) > 0
        assert all(problem.file == path for problem in error.problems)
