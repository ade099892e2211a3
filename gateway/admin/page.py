"""The two HTML pages, each in one piece, under a policy that lets nothing else load or run.

A browser cannot put a token on a navigation, and a cookie would be sent by other sites too. So the 401 carries a
sign-in page, whose script fetches the console with the token in a header.
"""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from aiohttp import web

from gateway.rules.verdicts import Reason, Verdict

# Each is a file in pages/panels/. The console shows them in this order.
_PANELS = (
    "escalations",
    "coverage",
    "promotions",
    "forgets",
    "decisions",
    "evidence",
    "lineage",
    "erasures",
    "holds",
    "cost",
)
_SHARED = ("elements.js", "view.js", "api.js", "widgets.js", "charts.js", "erasure.js", "panel.js")
_CONSOLE_SCRIPTS = (*_SHARED, *(f"panels/{name}.js" for name in _PANELS), "console.js")


@cache
def _read(*names: str) -> str:
    return "\n".join((files("gateway.admin") / "pages" / name).read_text(encoding="utf-8") for name in names)


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@cache
def _policy() -> str:
    return (
        f"default-src 'none'; script-src {_source(_read('sign-in.js'))} {_source(_read(*_CONSOLE_SCRIPTS))}; "
        f"style-src {_source(_read('style.css'))}; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )


def _page(status: int, body: str, script: str) -> web.Response:
    html = (
        '<!doctype html><html lang="en"><head><meta charset="utf-8"><title>memwarden</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<style>{_read('style.css')}</style></head><body>{body}<script>{script}</script></body></html>"
    )
    headers = {"Content-Security-Policy": _policy(), "Referrer-Policy": "no-referrer"}
    return web.Response(status=status, text=html, content_type="text/html", headers=headers)


def sign_in_page() -> web.Response:
    return _page(401, _read("sign-in.html"), _read("sign-in.js"))


def console_page() -> web.Response:
    body = _read("console.html").format(verdicts=" ".join(Verdict), reasons=" ".join(sorted(Reason)))
    return _page(200, body, _read(*_CONSOLE_SCRIPTS))
