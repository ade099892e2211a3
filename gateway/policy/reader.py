"""From YAML nodes to plain data, guided by the model, noting the line of everything and every problem."""

from pathlib import Path

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gateway.policy.problems import ConfigError, Problem
from gateway.policy.scalars import NULLS, OPTIONAL_VARIABLE, expand_variables, interpret
from gateway.policy.shapes import AnnotationShape
from gateway.policy.syntax import read_text
from gateway.policy.values import NeverBlank

Location = tuple[str | int, ...]

_STANDARD_TAG = "tag:yaml.org,2002:"
# A few lines of aliases can unfold into billions of values, or contain themselves.
_MOST_NODES = 100_000
_DEEPEST = 64


class YamlReader:
    def __init__(self, path: Path | None, *, substitute: bool) -> None:
        self.path = path
        self.lines: dict[Location, int] = {}
        self.shapes: dict[Location, AnnotationShape] = {}
        self.faults: list[tuple[Location, int, str]] = []
        self.unreadable: set[Location] = set()
        self.files: list[Path] = []
        self._substitute = substitute
        self._nodes = 0

    def read(self, node: Node, shape: AnnotationShape, at: Location = ()) -> object:
        """The node's value. One that cannot be read is noted, and stands as None."""
        self._count(node, len(at))
        self.lines.setdefault(at, _line(node))
        self.shapes[at] = shape
        try:
            return self._value(node, shape, at)
        except ValueError as error:
            self.faults.append((at, self.lines[at], str(error)))
            self.unreadable.add(at)
            return None

    def _value(self, node: Node, shape: AnnotationShape, at: Location) -> object:
        if not node.tag.startswith(_STANDARD_TAG) or "python/" in node.tag:
            raise ValueError("YAML tags are not supported; use ${NAME} or {file: PATH}, or quote a leading '!'")
        if isinstance(node, SequenceNode):
            item_shape = shape.item()
            return [self.read(item, item_shape, (*at, index)) for index, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self._secret_from_file(node) if shape.secret else self._mapping(node, shape, at)
        return self._null(node, shape) if self._is_null(node) else self._scalar(node, shape)

    def _mapping(self, node: MappingNode, shape: AnnotationShape, at: Location) -> dict[object, object]:
        if shape.is_list and not shape.is_mapping and shape.item().secret:
            raise ValueError("expected a list; start each entry with '- ', or put them in [ ]")
        data: dict[object, object] = {}
        for text, (key_node, value) in self._entries(node, at, len(at)).items():
            key = interpret(text, shape.key(), plain=False)
            place, inner = (*at, str(key)), shape.value(key)
            if inner.secret and not shape.fields and value.value == "":
                # In `{Bearer abc}` the secret itself has become a key.
                self.faults.append((at, _line(key_node), "an entry has no value; write NAME: VALUE"))
                continue
            self.lines[place] = _line(key_node)
            if not (self._is_null(value) and self._takes_default(shape, key, value)):
                data[key] = self.read(value, inner, place)
        return data

    def _entries(self, node: MappingNode, at: Location, depth: int) -> dict[str, tuple[Node, Node]]:
        """The mapping's own entries, over those that it merges with `<<`."""
        self._count(node, depth)
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                self.faults.append((at, _line(key), "a key must be plain text; quote it"))
            elif key.tag == _STANDARD_TAG + "merge":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(source, MappingNode):
                        raise ValueError("<< merges mappings only; write <<: *anchor")
                    merged = self._entries(source, at, depth + 1) | merged
            elif key.value in own:
                message = f"duplicate key, first given on line {_line(own[key.value][0])}; keep one"
                self.faults.append(((*at, key.value), _line(key), message))
            else:
                own[key.value] = (key, value)
        return merged | own

    def _takes_default(self, shape: AnnotationShape, key: object, null: Node) -> bool:
        """An empty section, or a `${NAME:-}` that came to nothing, is as good as left out."""
        inner = shape.value(key)
        optional = any(name == key and not field.is_required() for name, field in shape.fields)
        return optional and not inner.nullable and (inner.is_mapping or inner.is_list or null.value not in NULLS)

    def _is_null(self, node: Node) -> bool:
        if not isinstance(node, ScalarNode):
            return False
        if self._substitute and OPTIONAL_VARIABLE.fullmatch(node.value):
            return not expand_variables(node.value)
        return node.tag == _STANDARD_TAG + "null"

    def _null(self, node: Node, shape: AnnotationShape) -> object:
        if shape.takes(NeverBlank) and node.value.lower() not in ("null", "~"):
            raise ValueError("is blank; give a value, or write null to mean no restriction")
        if shape.nullable:
            return None
        if shape.is_mapping or shape.is_list:
            return {} if shape.is_mapping else []
        raise ValueError("has no value; give one or remove it (the word null needs quotes)")

    def _scalar(self, node: Node, shape: AnnotationShape) -> object:
        text = self._expand(node.value)
        if shape.secret:
            return text.strip()
        if shape.is_path(text):
            return str(self._resolve(text))
        # The resolver tags a few JSON numbers (1e3) as text, so only the quotes can tell.
        quoted = isinstance(node, ScalarNode) and bool(node.style)
        return interpret(text, shape, plain=not quoted and text == node.value)

    def _secret_from_file(self, node: MappingNode) -> str:
        match node.value:
            case [(ScalarNode(value="file"), ScalarNode(value=name))]:
                path = self._resolve(self._expand(name))
            case _:
                raise ValueError("expected a secret; write text, ${NAME} or {file: PATH}")
        self.files.append(path)
        try:
            return read_text(path).strip()
        except ValueError as error:
            raise ValueError(f"the secret file {path} {error}") from None

    def _expand(self, text: str) -> str:
        return expand_variables(text) if self._substitute else text

    def _resolve(self, text: str) -> Path:
        if not text:
            raise ValueError("the path is empty; give one or remove it")
        path = Path.home() / text[2:] if text.startswith("~/") else Path(text)
        # Links stay unresolved: Kubernetes updates a mounted file by pointing its link elsewhere.
        return self.path.absolute().parent / path if self.path else path

    def _count(self, node: Node, depth: int) -> None:
        self._nodes += 1
        if self._nodes > _MOST_NODES or depth > _DEEPEST:
            message = "is too large or too deep once its aliases are expanded; look for one that contains itself"
            raise ConfigError([Problem(self.path, _line(node), "", message)])


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1
