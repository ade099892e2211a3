"""The texts that callers have lately read or written. Only in this process's memory, and only as a hint."""

_KEPT_FOR = 60.0
_MOST_CHARACTERS = 1_000_000
_OVERHEAD = 300


class RecentTexts:
    """Two generations, each of a minute or a million characters. The older is dropped whole."""

    def __init__(self) -> None:
        self._new: dict[int, dict[str, str]] = {}
        self._old: dict[int, dict[str, str]] = {}
        self._size, self._begun = 0, 0.0

    def note(self, viewer: int, texts: dict[str, str]) -> None:
        """`texts` are by their records' keys."""
        size = sum(map(len, texts)) + sum(map(len, texts.values())) + _OVERHEAD * len(texts)
        if not 0 < size <= _MOST_CHARACTERS:
            return
        if self._size + size > _MOST_CHARACTERS:
            self._turn()
        self._size += size
        self._new.setdefault(viewer, {}).update(texts)

    def take(self, viewer: int, key: str) -> str | None:
        older = self._old.get(viewer, {}).pop(key, None)
        return self._new.get(viewer, {}).pop(key, older)

    def age(self, now: float) -> None:
        if now > self._begun + _KEPT_FOR:
            self._begun = now
            self._turn()

    def _turn(self) -> None:
        self._old, self._new, self._size = self._new, {}, 0
