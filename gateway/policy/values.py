"""Value types that policy, settings and profiles share."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


def parse_duration(value: object) -> float:
    """Seconds from `300` or `5m`. Raises ValueError."""
    units = {"s": 1, "m": 60, "h": 3600, "d": 86400}
    text = str(value)
    return float(text[:-1]) * units[text[-1]] if text[-1:] in units else float(text)


Duration = Annotated[float, BeforeValidator(parse_duration)]
