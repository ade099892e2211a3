"""When two texts count as the same memory, and the text that stands in for a forgotten one."""

import re
import unicodedata

_MARKER = re.compile(r"\[forgotten [0-9a-f]{23}\]")


def normalise(text: str) -> str:
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.strip().lower()
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def marker_for(decision: str) -> str:
    return f"[forgotten {decision}]"


def is_marker(text: str | None) -> bool:
    return text is not None and text[:1] == "[" and _MARKER.fullmatch(text) is not None
