"""The base of everything that is kept in the index."""

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    # Fields that a newer release added survive a round trip through an older one, so the two can share an index.
    model_config = ConfigDict(extra="allow", ser_json_bytes="base64", val_json_bytes="base64")

    def dump(self) -> str:
        return self.model_dump_json(exclude_defaults=True)
