"""The keys of a profile, and the functions that its selectors can call."""

import json
from collections.abc import Iterator

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from gateway.policy.shapes import AnnotationShape
from gateway.vendors.profile.actions import MODELS, actions_with
from gateway.vendors.profile.contexts import IsSelector, IsTemplate, Sees
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.routes import Route
from gateway.vendors.profile.selectors import SelectorFunctions
from gateway.vendors.profile.templates import RequestTemplate
from scripts.reference.markdown import code, summary, table


def _parts(field: FieldInfo) -> list[AnnotationShape]:
    """The key's own shape, and that of its entries."""
    shape = AnnotationShape(field.annotation, *field.metadata)
    return [shape, shape.item(), shape.value(None)]


def _models(model: type[BaseModel], seen: list[type[BaseModel]]) -> list[type[BaseModel]]:
    seen.append(model)
    for field in model.model_fields.values():
        for inner in (inner for part in _parts(field) for inner in part.models):
            if inner not in seen:
                _models(inner, seen)
    return seen


def _value(field: FieldInfo) -> str:
    parts = _parts(field)
    named = [f"[{model.__name__}](#{model.__name__.lower()})" for part in parts for model in part.models]
    named += [
        word
        for mark, word in ((IsSelector, "selector"), (IsTemplate, "template"))
        for part in parts
        if part.takes(mark)
    ]
    named += [", ".join(f"`{choice}`" for choice in parts[0].choices)] if parts[0].choices else []
    named += [
        word
        for kind, word in ((bool, "boolean"), (int, "number"), (float, "number"), (str, "text"))
        for part in parts
        if part.takes(kind)
    ]
    holder = "list of " if parts[0].is_list else "names to " if parts[0].is_mapping and not parts[0].models else ""
    return holder + [*named, "JSON"][0]


def _meaning(model: type[BaseModel], name: str, field: FieldInfo) -> Iterator[str]:
    yield summary(field.description, f"{model.__name__}.{name}")
    if field.is_required():
        yield "Required."
    elif field.default and not isinstance(field.default, BaseModel):
        yield f"Default: `{json.dumps(field.default)}`."
    if sees := _parts(field)[0].marker(Sees):
        yield f"Sees {sees.value}."
    if model is Route and len(actions := actions_with(name)) < len(MODELS):
        yield "For " + ", ".join(f"`{each}`" + " (required)" * (name in MODELS[each].needs) for each in actions) + "."


def _section(model: type[BaseModel]) -> Iterator[str]:
    is_call = issubclass(model, RequestTemplate) and model is not RequestTemplate
    also = " It also has the keys of a [RequestTemplate](#requesttemplate)." * is_call
    yield f"\n## {model.__name__}\n\n{model.__doc__}{also}\n\n| Key | Value | Meaning |\n|---|---|---|"
    names = [name for each in MODELS.values() for name in each.model_fields] if model is Route else model.model_fields
    for name in dict.fromkeys(names):
        if not (is_call and name in RequestTemplate.model_fields):
            field = model.model_fields[name]
            yield f"| `{name}` | {_value(field)} | {' '.join(_meaning(model, name, field))} |"


def profile_keys() -> Iterator[str]:
    return (line for model in _models(Profile, []) for line in _section(model))


def selector_functions() -> Iterator[str]:
    functions = sorted(pair for pair in vars(SelectorFunctions).items() if pair[0].startswith("_func_"))
    rows = ((code([name.removeprefix("_func_")]), summary(each.__doc__, name)) for name, each in functions)
    return table(("Function", "Takes, and gives"), rows)
