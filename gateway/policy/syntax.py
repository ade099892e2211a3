"""From a file's bytes to YAML nodes, which still have their spelling and line numbers."""

import json
import re
from pathlib import Path

import yaml

from gateway.policy.problems import ConfigError, Problem

_LARGEST_FILE = 4 * 2**20
_BEFORE_VALUE = re.compile(r"^[ \u00a0-]*(?:[\w.*-]+:[ \u00a0]+)?")
_QUOTE_IT = "check the indentation, and quote a value that holds ': ' or starts with a symbol"


def is_yaml_file(path: Path) -> bool:
    # Dot-entries are editors' scratch files and the inner workings of a Kubernetes volume.
    return path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith(".")


def read_text(path: Path) -> str:
    """UTF-8, 16 or 32, with or without a byte-order mark. Raises ValueError, in words for the user."""
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise ValueError(f"cannot be read ({error.strerror}); check the path and its permissions") from None
    if len(data) > _LARGEST_FILE:
        raise ValueError("is larger than 4 MiB; check the path")
    try:
        # YAML and JSON tell their encodings apart by the same rule.
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"is not Unicode text at line {line}; save it as UTF-8") from None


def read_nodes(path: Path) -> yaml.Node | None:
    """The file's one document, or None if it is empty."""
    try:
        text = read_text(path)
    except ValueError as error:
        raise ConfigError([Problem(path, None, "", str(error))]) from None
    lines = [_tidy(line) for line in re.split(r"\r\n|\r|\n", text)]
    try:
        nodes = [node for node in yaml.compose_all("\n".join(lines), yaml.SafeLoader) if node.value != ""]
    except yaml.YAMLError as error:
        raise ConfigError(_explain(path, lines, error)) from None
    except (RecursionError, ValueError, OverflowError):
        raise ConfigError([Problem(path, None, "", "is nested too deeply or has a bad escape; simplify it")]) from None
    if len(nodes) > 1:
        line = nodes[1].start_mark.line + 1
        raise ConfigError([Problem(path, line, "", "a second YAML document starts here; give each its own file")])
    return nodes[0] if nodes else None


def _tidy(line: str) -> str:
    """Removes what no editor shows: tabs at the end, and a web page's non-breaking spaces before the value."""
    line = _BEFORE_VALUE.sub(lambda found: found[0].replace("\u00a0", " "), line)
    trimmed = line.rstrip(" \t")
    return trimmed if "\t" in line[len(trimmed) :] else line


def _explain(path: Path, lines: list[str], error: yaml.YAMLError) -> list[Problem]:
    """PyYAML's own message quotes the line, which may hold a secret."""

    def at(index: int, message: str) -> Problem:
        key = re.match(r"[\s-]*([A-Za-z_][\w.-]*):(\s|$)", lines[index])
        return Problem(path, index + 1, key[1] if key else "", message)

    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        index = "\n".join(lines).count("\n", 0, getattr(error, "position", 0))
        return [at(index, "holds a control character; remove it")]
    at_end = error.context_mark is not None and "end" in (error.problem or "").replace("<block end>", "")
    mark = error.context_mark if at_end and error.context_mark else error.problem_mark
    index = min(mark.line, len(lines) - 1)
    if "'\\t'" in (error.problem or ""):
        tabbed = {index} | {number for number, line in enumerate(lines) if re.match(r" *\t", line)}
        return [at(number, "YAML does not allow a tab here; use spaces") for number in tabbed]
    if re.search(r"[\[{,](?:[^\"']*\s)?\$\{", lines[index]):
        return [at(index, 'a variable inside [ ] or { } needs quotes; write "${NAME}"')]
    if lines[index].startswith("```"):
        return [at(index, "a Markdown fence is not YAML; remove the ``` lines")]
    cause = re.sub(r" (?:'(?![^\w\s]'|<[a-z ]+>').*'|\".*\")", "", error.problem or "")
    return [at(index, f"not valid YAML ({cause}); {_QUOTE_IT}")]
