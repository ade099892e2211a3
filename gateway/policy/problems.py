"""What is wrong with a configuration, and where."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path


@dataclass(frozen=True)
class Problem:
    file: Path | None
    """None for a flag or a variable, which `key` then names."""
    line: int | None
    key: str
    message: str

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        text = ": ".join(part for part in (place, self.key, self.message) if part)
        # Keys and file names are the user's text: they must not break the line or steer a terminal.
        return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class ConfigError(Exception):
    def __init__(self, problems: Iterable[Problem], files: Iterable[Path] = ()) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda problem: (str(problem.file), problem.line or 0))
        self.files = tuple(files)
        """The secret files that were asked for. One that is missing may yet appear, so they are worth watching."""
        super().__init__(self.problems, self.files)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.7) -> str | None:
    by_folded = {choice.lower(): choice for choice in choices}
    found = get_close_matches(word.lower(), by_folded, n=1, cutoff=cutoff)
    return by_folded[found[0]] if found else None
