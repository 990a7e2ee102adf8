"""Users' values as the parameters of a query."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def _plain(value: Any) -> Any:
    """A NumPy value as Python's. SQLite would take its bytes for a blob, which equals no number."""
    if isinstance(value, np.ndarray) and value.ndim:
        raise TypeError(f"a query's parameter must be one value, not an array of shape {value.shape}")
    return value.item() if isinstance(value, np.generic | np.ndarray) else value


def sql_values(values: Any) -> tuple[Any, ...] | dict[str, Any]:
    """Parameters for `?` from a sequence or an array, or for `:name` from a mapping."""
    if isinstance(values, Mapping):
        return {name: _plain(value) for name, value in values.items()}
    if isinstance(values, str | bytes) or not isinstance(values, Sequence | np.ndarray):
        raise TypeError(f"a query's parameters must be a sequence or a mapping, not {values!r}")
    return tuple(map(_plain, values))
