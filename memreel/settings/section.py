"""What the sections of the settings have in common."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, le=1)]
Preset = Literal["default", "lean", "paper", "multilingual"]
Presets = dict[Preset, dict[str, dict[str, Any]]]
"""For each preset, the values that it changes, by section."""


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
