"""Importing a library that may not be installed."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def importing(library: str, extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"nlewrap.integrations.{extra} needs {library} ({error}). "
            f'In the folder of nlewrap, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
