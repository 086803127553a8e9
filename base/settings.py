"""The base class of every folder's settings."""

import pkgutil
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Frozen, and strict about unknown keys: a misspelt setting must not fall back to its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def check_plugin(name: str, built_in: Sequence[str]) -> str:
    """Validate a setting that names a built-in choice, or the user's own function as `module:name`."""
    try:
        if name in built_in or (":" in name and callable(pkgutil.resolve_name(name))):
            return name
    except (ImportError, AttributeError) as error:
        raise ValueError(f"cannot be imported ({error}); put its folder on PYTHONPATH") from error
    raise ValueError(f"should be one of {', '.join(built_in)}, or a function as module:name")
