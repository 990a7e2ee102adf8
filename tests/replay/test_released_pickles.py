"""What was stored with a release loads, plays on as it did there, and can be stored again."""

import gzip
import importlib
import json
import pickle
import shutil
import types
from pathlib import Path

import child
import needs
import pytest
from key_logs import as_recorded

FIRST, SECOND = (Path(__file__).parents[1] / "data" / f"released-{name}" for name in ("e456351", "054d32a"))
FUTURES = {folder: json.loads((folder / "futures.json").read_text()) for folder in (FIRST, SECOND)}

pytestmark = [as_recorded, pytest.mark.filterwarnings("ignore")]


@pytest.mark.parametrize("name", FUTURES[FIRST])
def test_what_the_first_release_stored(name, monkeypatch):
    monkeypatch.syspath_prepend(FIRST)
    make = importlib.import_module("make")
    future, expected = make.future, FUTURES[FIRST][name]
    if name == "env-language":  # its digest is of that release's wording, so the same game is put in today's
        expected = future(make._played(make.LanguageWrapper(make.gym.make(make.SCORE, observation_keys=make.KEYS))))
    if name == "snapshot":  # it plays on into later episodes, and a restore then brought the stream of their seeds
        env = make.tasks.NetHackScore(observation_keys=make.KEYS)
        seeded = types.SimpleNamespace(NetHackScore=lambda **_: env.reset(seed=3) and env)
        monkeypatch.setattr(make, "tasks", seeded)
    loaded = pickle.loads(gzip.decompress((FIRST / f"{name}.pickle.gz").read_bytes()))
    again = pickle.loads(pickle.dumps(loaded))
    assert future(loaded) == future(again) == expected


@pytest.fixture
def in_a_copy(tmp_path, monkeypatch):
    """Some of the objects have paths within the current folder, and write there."""
    monkeypatch.chdir(shutil.copytree(SECOND, tmp_path / "copy"))
    monkeypatch.syspath_prepend(SECOND)


@pytest.mark.parametrize("name", [name for name in FUTURES[SECOND] if not name.startswith("as-nle")])
def test_what_the_second_release_stored(name, in_a_copy):
    if "minihack" in name:
        needs.module("minigrid")
    stored = importlib.import_module("stored")
    loaded = stored.load(name)
    if name == "env-not-reset":  # it had yet to take its limit from its TimeLimit, which alone gives no `end_status`
        loaded.unwrapped._max_episode_steps = loaded.spec.max_episode_steps
    again = pickle.loads(pickle.dumps(loaded))
    assert stored.future(loaded) == stored.future(again) == FUTURES[SECOND][name]


def test_what_it_stored_under_nlewrap_run(in_a_copy):
    expected = {name: [digest] * 2 for name, digest in FUTURES[SECOND].items() if name.startswith("as-nle")}
    script = f"""
        import json, pickle, warnings, nlewrap.compat, stored
        nlewrap.compat.install()
        warnings.simplefilter("ignore")
        pairs = {{name: [stored.load(name), pickle.loads(pickle.dumps(stored.load(name)))] for name in {[*expected]}}}
        print(json.dumps({{name: list(map(stored.future, pair)) for name, pair in pairs.items()}}))
    """
    assert json.loads(child.output_of(script)) == expected
