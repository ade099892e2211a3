"""A certificate as one page for a person to read. A section that has nothing to say is left out."""

import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any, NamedTuple

from gateway.audit.decisions import timestamp
from gateway.audit.escalations import meaning_of
from gateway.operations.privacy.erasures import request_in
from gateway.operations.privacy.levels import levels_in
from gateway.rules.coverage import in_a_sentence
from gateway.rules.verdicts import Verdict


class Certified(NamedTuple):
    receipt: str
    claims: Mapping[str, Any]
    """The receipt's."""
    today: Mapping[str, Any]
    """What holds as the certificate is issued. Its seal signs this too."""


_OF_AN_ERASURE = {
    Verdict.VERIFIED: "What was found is erased, and was proved to be gone but for what is listed as not checked.",
    Verdict.ABSENT: "Nothing was found to erase. This is no proof that nothing exists.",
    Verdict.PARTIAL: "The records that were found are gone, but a copy remains or a place was not covered.",
    Verdict.PENDING: "At least one record is being erased again.",
    Verdict.UNVERIFIED: "The erasure is not proved.",
    Verdict.VIOLATED: "At least one record survived its erasure.",
}
_STYLE = (
    "body{font:15px/1.45 system-ui,sans-serif;max-width:46em;margin:2em auto;padding:0 1em;color:#111;background:#fff}"
    "h2{font-size:1.05em;margin:1.2em 0 .3em}table{border-collapse:collapse;width:100%}ul{margin:0}"
    "th,td{text-align:left;vertical-align:top;padding:.15em .6em .15em 0;border-top:1px solid #ccc}"
    "th,td,li{overflow-wrap:anywhere}th{width:38%;font-weight:500}"
    "pre{font-size:8px;white-space:pre-wrap;word-break:break-all}"
    "@media print{body{margin:0;max-width:none;font-size:9.5pt}}"
)


def page_of_one(certified: Certified) -> str:
    return _page(_title(certified), *_sections(certified))


def page_of_several(by_store: Mapping[str, Certified], verdict: Verdict) -> str:
    said = f"This is the worst of the verdicts of {len(by_store)} stores, each of which has a part below."
    sections = [
        f"<p><b>Verdict: {verdict}.</b> {said}</p>",
        _table("The stores", ((store, each.today["verdict"]) for store, each in by_store.items())),
    ]
    for store, certified in by_store.items():
        sections += [f"<hr>\n<h1>Store: {escape(store)}</h1>", *_sections(certified)]
    return _page(_title(next(iter(by_store.values()))), *sections)


def _title(certified: Certified) -> str:
    return "Certificate of search" if certified.claims.get("found_nothing") else "Certificate of erasure"


def _sections(certified: Certified) -> tuple[str, ...]:
    return _of_a_search(certified) if certified.claims.get("found_nothing") else _of_an_erasure(certified)


def _of_an_erasure(certified: Certified) -> tuple[str, ...]:
    receipt, claims, today = certified
    return (
        _verdict_now(today),
        _signed_verdict(today),
        _request(claims),
        _erased(claims),
        _table("What was checked, level by level", levels_in(claims)),
        _not_covered(claims),
        _list("What is known to remain", claims["known_residue"]),
        _list("What was not checked", claims["not_checked"]),
        _rechecks(today),
        _receipt(receipt),
    )


def _of_a_search(certified: Certified) -> tuple[str, ...]:
    receipt, claims, _ = certified
    return (
        _nothing_found(claims),
        _request(claims),
        _list("Similar names that do have records", claims["near"]),
        _not_covered(claims),
        _list("What was not checked", claims["not_checked"]),
        _receipt(receipt),
    )


# Sections


def _verdict_now(today: Mapping[str, Any]) -> str:
    meaning = f"{_OF_AN_ERASURE[today['verdict']]} {meaning_of(today['reason'])}"
    as_of = _to_the_second(today["issued_at"])
    return f"<p><b>Verdict: {escape(today['verdict'])}.</b> {escape(meaning.strip())} This is as of {as_of}.</p>"


def _signed_verdict(today: Mapping[str, Any]) -> str:
    signed = today["signed"]
    verdict = signed["verdict"] + (f" ({signed['reason']})" if signed["reason"] else "")
    said = f"The receipt below was signed at {_to_the_second(signed['time'])}, with the verdict {verdict}."
    if today["came_back"]:
        said += f" {today['came_back']} time(s) since then a record came back, and its verdict was withdrawn."
    return f"<p>{escape(said)}</p>"


def _nothing_found(claims: Mapping[str, Any]) -> str:
    said = f"Nothing was found at {_to_the_second(timestamp(claims['iat']))} in the scopes below."
    if claims["verdict"] != Verdict.ABSENT:
        said += f" That does not show that nothing is held. {meaning_of(claims['reason'])}"
    said += " This page does not speak of what was written later, or under another name."
    return f"<p><b>Verdict: {escape(claims['verdict'])}.</b> {escape(said)}</p>"


def _request(claims: Mapping[str, Any]) -> str:
    request = request_in(claims)
    selection = request["selection"] or {"scopes": []}
    scopes = (", ".join(f"{name}={value}" for name, value in scope.items()) for scope in selection["scopes"])
    rows = [
        ("Subject", selection.get("subject")),
        ("Record", request["record"]),
        ("Scopes", "; ".join(scopes)),
        ("Only with a given text", selection.get("by_text") and "yes; the text is not recorded"),
        ("Only of the type", selection.get("type")),
        ("Only if written before", selection.get("written_before")),
        ("Asked by", request["actor"]),
        ("Stated reason", request["stated_reason"]),
        ("Asked at", _to_the_second(request["time"] or "")),
        ("Finished at", _to_the_second(timestamp(claims["iat"]))),
        ("Tenant and decision", f"{claims['tenant']}, {claims['decision']}"),
    ]
    return _table("The request", rows)


def _erased(claims: Mapping[str, Any]) -> str:
    rows = [
        ("Records found", f"{sum(claims['counts'].values())} ({_counted(claims['counts']) or 'none'})"),
        *((f"Checked on the surface {name}", f"{count} record(s)") for name, count in claims["surfaces"].items()),
        *((f"Further rows purged from {name}", count) for name, count in claims.get("rows", {}).items()),
    ]
    return _table("What was found and erased, as signed", rows)


def _not_covered(claims: Mapping[str, Any]) -> str:
    return _list("What was not covered", map(in_a_sentence, claims.get("not_covered", ())))


def _rechecks(today: Mapping[str, Any]) -> str:
    others = today["under_other_decisions"]
    rows = [
        ("Verdicts now", _counted(today["verdicts_now"])),
        *(
            (f"Due {_to_the_second(each['due'])}", f"done for {each['done']} of {each['of']}")
            for each in today["rechecks"]
        ),
        (
            "Not rechecked here",
            others and f"{others} record(s) that another forget rechecks, or that have no tombstone",
        ),
    ]
    return _table("Rechecks", rows)


def _receipt(receipt: str) -> str:
    return (
        "<h2>Signed receipt</h2>\n<p>This page reports technical checks, and is no statement of legal compliance.\n"
        f"To check it offline: <code>memwarden verify FILE --jwks jwks.json</code></p>\n<pre>\n{receipt}\n</pre>"
    )


# What sections are made of


def _page(title: str, *sections: str) -> str:
    lines = [
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title>',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        f"<style>{_STYLE}</style></head><body>\n<h1>{title}</h1>",
        *filter(None, sections),
        "</body></html>\n",
    ]
    # In printable ASCII, since names are other people's text and the page may be sent to a terminal.
    return re.sub(r"[^\n -~]", lambda found: f"&#{ord(found[0])};", "\n".join(lines))


def _table(title: str, rows: Iterable[tuple[str, object]]) -> str:
    cells = "".join(f"<tr><th>{escape(name)}</th><td>{escape(str(value))}</td></tr>\n" for name, value in rows if value)
    return f"<h2>{title}</h2>\n<table>\n{cells}</table>" if cells else ""


def _list(title: str, items: Iterable[str]) -> str:
    listed = "".join(f"<li>{escape(item)}</li>\n" for item in items)
    return f"<h2>{title}</h2>\n<ul>\n{listed}</ul>" if listed else ""


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.items())


def _to_the_second(time: str) -> str:
    """A receipt's own time is no finer."""
    return re.sub(r"\.\d+", "", time)
