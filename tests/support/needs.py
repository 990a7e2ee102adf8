"""What a test needs beyond nlewrap, and whether lacking it is a skip or a failure."""

import importlib.util
import os
import shutil

import pytest

without_nle = False  # set by pytest's --without-nle


def nle():
    """Skips the test, or the module, under --without-nle. Without that option a missing NLE fails at its import."""
    if without_nle:
        pytest.skip("needs nle", allow_module_level=True)


def unavailable(reason):
    """Skips the test, but fails it where CI=true: there a skip would pass for a check."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def tool(name):
    if not shutil.which(name):
        unavailable(f"needs {name}")


def module(name):
    """Imports an optional library, or skips the test or the module that needs it."""
    if importlib.util.find_spec(name) is None:
        unavailable(f"{name} is not installed")
    return importlib.import_module(name)
