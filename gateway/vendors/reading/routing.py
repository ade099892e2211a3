"""Which route a request is, judged on its raw path."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import Struct
from multidict import istr

from gateway.vendors.profile.routes import GUARDED, PARAMETER, Route
from gateway.vendors.reading.bodies import malformed

_OVERRIDE_HEADERS = tuple(map(istr, ("X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override")))
_OVERRIDE_PARAMETER = re.compile(r"(^|&)(_|%5f)method=", re.IGNORECASE)
_PLAIN = re.compile(r"[A-Za-z0-9_-]+")
_ODD = re.compile(r"[%;\\A-Z#]|//|/\.|/$")


class RouteMatch(Struct):
    route: Route
    parameters: dict[str, str]


class _Pattern(NamedTuple):
    route: Route
    method: str
    exact: re.Pattern[str]
    loose: re.Pattern[str]


def _regex(path: str) -> re.Pattern[str]:
    literals, names, rests = (PARAMETER.split(path)[start::3] for start in range(3))
    slots = [f"(?P<{name}>{'.+' if rest else '[^/]+'})" for name, rest in zip(names, rests, strict=True)]
    return re.compile(
        "".join(re.escape(literal) + slot for literal, slot in zip(literals, [*slots, ""], strict=True)), re.DOTALL
    )


def _tidy(path: str) -> str:
    return "/" + posixpath.normpath("/" + path.lstrip("/")).strip("/").lower()


def _readings(path: str) -> set[str]:
    """What lenient servers might take the path for."""
    if not _ODD.search(path):
        return {path}
    path = path.partition("#")[0]
    decoded = unquote(path)
    spellings = {
        path,
        "/".join(unquote(part).replace("/", "%2f") for part in path.split("/")),
        decoded,
        unquote(decoded),
    }
    spellings |= {re.sub(r";[^/]*", "", spelling.replace("\\", "/")) for spelling in spellings}
    return {_tidy(spelling) for spelling in spellings}


def _decode(value: str) -> str:
    if _PLAIN.fullmatch(value):
        return value
    try:
        text = unquote(value, errors="strict")
        text.encode()
    except UnicodeError:
        raise malformed("The path is not valid UTF-8.") from None
    if "#" in value or {".", ".."} & set(re.split(r"[/\\]", text)):
        raise malformed("The path has a dot segment or a fragment.")
    return text


class Router:
    def __init__(self, routes: Sequence[Route]) -> None:
        patterns = []
        for route in routes:
            method, path = route.match.split(" ", 1)
            patterns.append(_Pattern(route, method, _regex(path), _regex(_tidy(path))))
        self._by_method = {
            method: [pattern for pattern in patterns if pattern.method in (method, "*")]
            for method in {"*", *(pattern.method for pattern in patterns)}
        }
        self._guarded = [pattern for pattern in patterns if pattern.route.action in GUARDED]
        unnamed = (re.sub(r"\(\?P<\w+>", "(?:", pattern.loose.pattern) for pattern in self._guarded)
        self._any_guarded = re.compile("|".join(unnamed), re.DOTALL)

    def match(self, method: str, target: str, headers: Mapping[str, str]) -> list[RouteMatch]:
        """The routes that fit, up to the first without a condition. Refuses another spelling of a guarded route."""
        path, _, query = target.partition("?")
        method = "GET" if method == "HEAD" else method.upper()
        if any(map(headers.__contains__, _OVERRIDE_HEADERS)) or (query and _OVERRIDE_PARAMETER.search(query)):
            self._refuse_near_miss(None, path, "A method override is not accepted on")
        matches, guarded = [], False
        for route, _, exact, _ in self._by_method.get(method) or self._by_method["*"]:
            if found := exact.fullmatch(path):
                matches.append(RouteMatch(route, found.groupdict()))
                guarded |= route.action in GUARDED
                if route.when is None:
                    break
        if not guarded and (not matches or _is_ambiguous(path, matches[0].route)):
            self._refuse_near_miss(method, path, "The path is another spelling of")
        for match in matches:
            for name, value in match.parameters.items():
                match.parameters[name] = _decode(value) if guarded else unquote(value)
        return matches

    def _refuse_near_miss(self, method: str | None, path: str, complaint: str) -> None:
        readings = _readings(path)
        for pattern in self._guarded if any(map(self._any_guarded.fullmatch, readings)) else ():
            if (method is None or pattern.method in (method, "*")) and any(map(pattern.loose.fullmatch, readings)):
                raise malformed(f"{complaint} {pattern.route.match}.")


def _is_ambiguous(path: str, route: Route) -> bool:
    """A route that passes may have been matched by a parameter that spells something else."""
    return "{" in route.match and bool(_ODD.search(path.removesuffix("/") if route.match.endswith("/") else path))
