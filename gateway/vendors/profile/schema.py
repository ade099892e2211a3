"""A profile's JSON Schema. `python -m scripts.reference` writes it."""

from gateway.policy.schemas import Schema, schema_of
from gateway.vendors.profile.actions import MODELS
from gateway.vendors.profile.model import Profile


def profile_schema() -> Schema:
    schema = schema_of(Profile, substitute=False)
    schema["$defs"]["Route"]["allOf"] = [
        {
            "if": {"properties": {"action": {"const": action.value}}},
            "then": {"propertyNames": {"enum": list(model.model_fields)}, "required": list(model.needs)},
        }
        for action, model in MODELS.items()
    ]
    return schema
