"""What was pickled with a release loads, and plays on as it did there."""

import gzip
import importlib
import json
import pickle
from pathlib import Path

import pytest
from key_logs import as_recorded

FOLDER = Path(__file__).parents[1] / "data" / "released-e456351"
FUTURES = json.loads((FOLDER / "futures.json").read_text())

pytestmark = as_recorded


@pytest.fixture
def make(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module("make")


def load(name):
    return pickle.loads(gzip.decompress((FOLDER / f"{name}.pickle.gz").read_bytes()))


@pytest.mark.parametrize("name", FUTURES)
def test_it_plays_on_identically(make, name):
    assert make.future(load(name)) == FUTURES[name]


@pytest.mark.parametrize("name", FUTURES)
def test_it_can_be_stored_again(make, name):
    assert make.future(pickle.loads(pickle.dumps(load(name)))) == FUTURES[name]
