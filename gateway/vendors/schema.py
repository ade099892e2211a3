"""A profile's JSON Schema: `python -m gateway.vendors.schema > config/schemas/profile.schema.json`."""

import json

from gateway.policy.schemas import Schema, schema_of
from gateway.vendors.profile import Profile


def profile_schema() -> Schema:
    return schema_of(Profile, substitute=False)


if __name__ == "__main__":
    print(json.dumps(profile_schema(), indent=2))
