"""What every section of the settings has in common."""

from collections import ChainMap

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # A misspelt setting is an error, not a silent default.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    def sections(self) -> dict[type, "Section"]:
        """This section and all within it, by type."""
        inner = [value.sections() for _, value in self if isinstance(value, Section)]
        return dict(ChainMap({type(self): self}, *inner))
