"""What the groups of settings share."""

from pydantic import BaseModel, ConfigDict


class Group(BaseModel):
    """Each field becomes a flag (`max_size_gb` is `--max-size-gb`; an alias renames it) and a TOML key.

    A flag's value arrives as text, so every field accepts text. Its `description` is its help.
    """

    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid", populate_by_name=True, allow_inf_nan=False)
