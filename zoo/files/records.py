"""The base of all that is stored as JSON."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    def plain(self) -> dict[str, Any]:
        """As its file holds it."""
        return self.model_dump(mode="json", exclude_unset=True)
