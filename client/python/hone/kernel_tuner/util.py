"""The helper of `kernel_tuner.util` that scripts print their results with."""

from collections.abc import Collection, Mapping
from typing import Any


def get_config_string(
    params: Mapping[str, Any],
    keys: Collection[str] | None = None,
    units: Mapping[str, str] | None = None,
) -> str:
    """A row as text, with only the columns in `keys` if those are given."""

    def cell(name: str, value: Any) -> str:
        text = f"{value:.3f}" if isinstance(value, float) else value
        return f"{name}={text}{(units or {}).get(name, '')}"

    return ", ".join(cell(name, it) for name, it in params.items() if not keys or name in keys)
