"""The options by which commands name a selection, and how they speak of one."""

from typing import Annotated, Any

import typer

from gateway.cli.terminal import fail, plain
from gateway.policy.durations import parse_duration
from gateway.rules.coverage import in_a_sentence

Subject = Annotated[str | None, typer.Option(metavar="NAME", help="One person, wherever the policy says they lie.")]
Scopes = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="One scope, such as user_id=alice. Repeatable.")
]
WithText = Annotated[str | None, typer.Option("--text", metavar="TEXT", help="Only records that contain this text.")]
OfType = Annotated[str | None, typer.Option("--type", metavar="TYPE", help="Only records of this type.")]
OlderThan = Annotated[str | None, typer.Option(metavar="AGE", help="Only records last written longer ago, like 90d.")]


def scope_pairs(scope: list[str] | None) -> dict[str, str]:
    pairs = [text.partition("=") for text in scope or ()]
    if not all(name and equals for name, equals, _ in pairs) or len({name for name, _, _ in pairs}) < len(pairs):
        fail("--scope looks like user_id=alice, and takes each name once")
    return {name: value for name, _, value in pairs}


def selection_body(
    subject: str | None, scope: list[str] | None, text: str | None, of_type: str | None, older_than: str | None
) -> dict[str, Any]:
    try:
        age = None if older_than is None else parse_duration(older_than)
    except ValueError as error:
        fail(f"--older-than: {error}")
    given = {"subject": subject, "scope": scope_pairs(scope) or None, "text": text, "type": of_type, "older_than": age}
    if any(isinstance(each, str) and each != each.encode(errors="replace").decode() for each in given.values()):
        fail("the selection is not valid UTF-8")
    return {name: value for name, value in given.items() if value is not None}


def require_selection(body: dict[str, Any]) -> None:
    if "subject" not in body and "scope" not in body:
        fail("name a subject with --subject NAME, or a scope with --scope NAME=VALUE")


def nothing_matches(body: dict[str, Any], near: list[str]) -> str:
    whom = f"the subject {body['subject']!r}" if "subject" in body else "this scope"
    narrowed = " with these conditions" if body.keys() & {"text", "type", "older_than"} else ""
    return plain(
        f"Nothing matches {whom}{narrowed}." + (f" Did you mean {', '.join(map(repr, near))}?" if near else "")
    )


def as_options(tenants: list[str]) -> str:
    return " ".join(f"--tenant {name}" for name in tenants)


def how_to_certify(tenants: list[str], decision: str) -> str:
    return f"For a certificate: memwarden certificate {as_options(tenants)} {decision}"


def beyond_reach(kept: list[str]) -> str:
    return plain(f"The vendor also keeps {'; '.join(kept)}. No storage surface in the policy reaches that.")


def not_covered(gaps: list[dict[str, Any]]) -> list[str]:
    return [plain(f"Not covered: {in_a_sentence(gap)}") for gap in gaps]


def in_words(selection: dict[str, Any]) -> str:
    scopes = (" ".join(f"{name}={value}" for name, value in scope.items()) for scope in selection["scopes"])
    parts = [
        f"subject {selection['subject']}" if selection["subject"] else "; ".join(scopes),
        selection["by_text"] and "with a given text",
        selection["type"] and f"of type {selection['type']}",
        selection["written_before"] and f"written before {selection['written_before']}",
    ]
    return plain(", ".join(filter(None, parts)))
