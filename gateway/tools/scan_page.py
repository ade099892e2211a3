"""The report of a scan as one HTML page, which loads nothing and runs nothing."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby
from typing import Any

from gateway.tools.scan_report import Report, age_of, extent_of, next_steps, summary_of

DOCTYPE = "<!doctype html>"
_STYLE = """
:root { color-scheme: light dark; --line: light-dark(#dde1e8, #2b3140); --quiet: light-dark(#5b6477, #98a1b5) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.5em; margin: 0 } h2 { font-size: 1.1em; margin: 1.8em 0 .4em } h3 { margin: 1.2em 0 .2em }
h3, code { font: 600 13px ui-monospace, monospace; overflow-wrap: anywhere } code { font-weight: 400 }
.quiet, th { color: var(--quiet) } .quiet { margin: 0 }
.result { padding: .7em 1em; border-left: 4px solid var(--tone); font-weight: 600;
  background: color-mix(in srgb, var(--tone) 12%, transparent) }
.clean { --tone: #23a06b } .found { --tone: #dc4357 } .incomplete { --tone: #e5a61e }
table { border-collapse: collapse; width: 100%; table-layout: fixed } tr { break-inside: avoid }
th, td { text-align: left; vertical-align: top; padding: .4em .8em .4em 0; border-bottom: 1px solid var(--line) }
th { font-size: 13px; font-weight: 500 } td code { display: block }
.findings :is(th, td):first-child { width: 4.5em; text-align: right; font-variant-numeric: tabular-nums }
.findings th:nth-child(3) { width: 6.5em }
dt { font-weight: 600 } dd { margin: 0 0 .7em } ul { margin: 0; padding-left: 1.2em }
"""


def page_of(report: Report) -> str:
    looked_for = ", ".join(report["looked_for"])
    purpose = f"Looked for: {looked_for}. The values are not in this report."
    if not looked_for:
        purpose = "Looked for what the known schemas should no longer hold."
    unsearched = [[_code(each["source"], each["place"]), escape(each["reason"])] for each in report["unsearched"]]
    targets = [[_code(each["target"]), escape(extent_of([each]))] for each in report["targets"]]
    steps = "".join(f"<dt>{escape(what)}</dt><dd>{escape(step)}</dd>\n" for what, step in next_steps(report).items())
    beyond = "".join(f"<li>{escape(each)}</li>\n" for each in report["not_checked"])
    return "\n".join(
        [
            f'{DOCTYPE}\n<html lang="en"><head><meta charset="utf-8"><title>memwarden scan</title>',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
            f"<style>{_STYLE}</style></head><body>\n<h1>What these stores still hold</h1>",
            f'<p class="quiet">Scanned by memwarden at {report["scanned_at"]}. {escape(purpose)}</p>',
            f'<p class="result {report["result"]}">{escape(summary_of(report))}</p>',
            _section("Not searched", _table(["Where", "Why"], unsearched)),
            _section("Findings", "".join(_findings(report))),
            _section("What to do next", steps and f"<dl>\n{steps}</dl>"),
            _section("What was read", _table(["Target", "Read"], targets)),
            _section("What this scan cannot see", f"<ul>\n{beyond}</ul>"),
            "</body></html>\n",
        ]
    )


def _findings(report: Report) -> Iterable[str]:
    heads = ["Count", "What", "Value" if report["looked_for"] else "Oldest", "First ids"]
    for source, findings in groupby(report["findings"], key=lambda finding: finding["source"]):
        yield f"<h3>{escape(source)}</h3>\n{_table(heads, [_row(each) for each in findings], 'findings')}"


def _row(finding: dict[str, Any]) -> list[str]:
    what = escape(finding["meaning"]) + _code(finding["place"])
    return [f"{finding['count']:,}", what, escape(finding["value"] or age_of(finding)), _code(*finding["ids"])]


def _code(*lines: str) -> str:
    return "".join(f"<code>{escape(line)}</code>" for line in lines if line)


def _section(title: str, body: str) -> str:
    return f"<h2>{title}</h2>\n{body}" if body else ""


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]], style: str = "") -> str:
    """The cells are HTML."""
    head = "".join(f"<th>{each}</th>" for each in heads)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>\n" for row in rows)
    return f'<table class="{style}"><tr>{head}</tr>\n{body}</table>\n' if rows else ""
