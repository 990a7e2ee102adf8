"""A pytest plugin under which NLE's own tests of `nle.dataset` get ours."""

import importlib.util
import sys
import types

import nle

from nlewrap import dataset

nle.dataset = sys.modules["nle.dataset"] = dataset
sys.modules.update({f"nle.dataset.{name}": getattr(dataset, name) for name in ("dataset", "db", "populate_db")})
if importlib.util.find_spec("memory_profiler") is None:  # only a test that always skips itself would call it
    sys.modules["memory_profiler"] = types.SimpleNamespace(memory_usage=None)
