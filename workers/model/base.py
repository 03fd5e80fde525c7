"""Base class of the values that cross a process boundary."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
