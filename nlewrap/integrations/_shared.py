"""Importing a library that may not be installed."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def importing(library: str, module: str, packages: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"nlewrap.integrations.{module} needs {library} ({error}): pip install {packages}"
        raise ModuleNotFoundError(message, name=error.name) from error
