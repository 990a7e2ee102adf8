"""Replays as Minari data sets."""

import re
from pathlib import Path

import gymnasium as gym
import needs
import numpy as np
import pytest
from recorded_games import record

import nlewrap
from nlewrap.dataset import ReplayDataset

minari = needs.module("minari")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:minari")

KEYS = ("glyphs", "blstats", "inv_strs", "pixel_crop")


@pytest.fixture(autouse=True)
def storage(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    return folder, record(folder, KEYS, steps=25)


@pytest.mark.parametrize("as_indices", [False, True])
def test_episodes_are_stored_exactly(recorded, as_indices):
    """Minari would take `inv_strs` and `pixel_crop` for pictures, and store them as JPEG."""
    (folder, games), actions = recorded, gym.make("nlewrap/NetHackScore-v0").unwrapped.actions
    dataset = ReplayDataset(folder)
    dataset.to_minari("nethack/random-v0", actions if as_indices else None, author="Somebody")
    stored = minari.load_dataset("nethack/random-v0")
    assert stored.total_steps == sum(len(game["rewards"]) for game in games.values())
    for episode, (gameid, game) in zip(stored.iterate_episodes(), games.items(), strict=True):
        *_, last = nlewrap.Replay.load(dataset.paths[gameid])
        for key in KEYS:
            np.testing.assert_array_equal(episode.observations[key], [*game[key], last.obs[key]], key, strict=True)
        keys = np.array(actions)[episode.actions] if as_indices else episode.actions
        ours = keys, episode.rewards, episode.terminations, episode.truncations
        for array, name in zip(ours, ("keypresses", "rewards", "terminated", "truncated"), strict=True):
            np.testing.assert_array_equal(array, game[name], name)


def test_minaris_own_collector_takes_no_text_or_map_for_a_picture():
    keys = [key for key in (*nlewrap.OBSERVATION_KEYS, "chars_crop", "screen_descriptions_crop") if "pixel" not in key]
    env = gym.make("nlewrap/NetHackScore-v0", observation_keys=keys, obs_crop_h=33, obs_crop_w=33, max_episode_steps=1)
    collector = minari.DataCollector(env)
    frames = collector.reset(seed=0)[0], collector.step(1)[0]
    (episode,) = collector.create_dataset("nethack/collected-v0")
    for key in keys:
        np.testing.assert_array_equal(episode.observations[key], [frame[key] for frame in frames], key, strict=True)


def test_a_failure_leaves_no_data_set_and_spares_one_that_was_there(recorded):
    dataset = ReplayDataset(recorded[0], ("blstats",))
    with pytest.raises(ValueError, match=r"\.replay: it presses the key \d+, which is not among the actions"):
        dataset.to_minari("few-v0", actions=b"hjkl")
    with pytest.raises(TypeError, match="actions must be a sequence of keys"):
        dataset.to_minari("few-v0", actions={0: ord("h")})
    assert minari.list_local_datasets() == {}
    dataset.to_minari("all-v0")
    with pytest.raises(ValueError, match="already exists"):
        dataset.to_minari("all-v0")
    assert minari.load_dataset("all-v0").total_episodes == len(recorded[1])


@pytest.mark.filterwarnings("ignore:.*(fork|worker processes)")
def test_the_docs_page_with_its_code_that_needs_other_libraries(tmp_path, monkeypatch):
    needs.module("torch")
    page, names = (Path(__file__).parents[2] / "docs" / "datasets.md").read_text(encoding="utf-8"), {}
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```py(?:thon)?\n(.*?)```", page, re.DOTALL)), names)
    lengths = [outcome["episode_length"] for outcome in names["games"].outcomes.values()]
    assert names["steps"] == names["episodes"].total_steps == sum(lengths)
