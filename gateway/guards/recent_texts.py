"""The texts that callers have lately read or written. Only in this process's memory, and only as a hint."""

from collections.abc import Iterable

_KEPT_FOR = 60.0
_MOST_CHARACTERS = 1_000_000
_LONGEST = 4096
_OVERHEAD = 200


class RecentTexts:
    """Two generations, each of a minute or a million characters. The older is dropped whole."""

    def __init__(self) -> None:
        self._new: dict[tuple[int, str], str] = {}
        self._old: dict[tuple[int, str], str] = {}
        self._size, self._begun = 0, 0.0

    def note(self, viewer: int, texts: Iterable[tuple[str, str | None]]) -> None:
        """`texts` pairs each record's key with its text."""
        for key, text in texts:
            if text is not None and (size := len(key) + len(text)) <= _LONGEST:
                if (viewer, key) not in self._new:
                    self._size += _OVERHEAD
                self._size += size
                self._new[viewer, key] = text
        if self._size > _MOST_CHARACTERS:
            self._turn()

    def take(self, viewer: int, key: str) -> str | None:
        older = self._old.pop((viewer, key), None)
        return self._new.pop((viewer, key), older)

    def age(self, now: float) -> None:
        if now > self._begun + _KEPT_FOR:
            self._begun = now
            self._turn()

    def _turn(self) -> None:
        self._old, self._new, self._size = self._new, {}, 0
