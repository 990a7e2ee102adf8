"""A snapshot, a pickle and a replay have every input of their episode."""

import copy
import gzip
import os
import pickle
import pickletools
import stat
from pathlib import Path

import gymnasium as gym
import needs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from key_logs import as_recorded
from oracle import assert_same_frame

import nlewrap
from nlewrap import Replay, Seeds
from nlewrap.env import tasks

FEW = {"observation_keys": ("glyphs", "blstats", "message")}
RELEASED = Path(__file__).parents[1] / "data" / "released-e456351"


class PaysByStep(tasks.NetHackScore):
    def _reward_fn(self, last_observation, action, observation, end_status):
        return 7.0 * self._steps


class AddsInStep(tasks.NetHackScore):
    def step(self, action):
        obs, reward, *rest = super().step(action)
        return obs, reward + 100, *rest


class AddsToBoth(AddsInStep, PaysByStep):
    pass


class EndsEarly(tasks.NetHackStaircase):
    def _has_succeeded(self, observation):
        return self._steps == 3


def through_a_file(env, folder):
    env.snapshot().save(folder / "episode")
    return Replay.load(folder / "episode")


@pytest.mark.parametrize("task", [PaysByStep, AddsInStep, AddsToBoth, EndsEarly])
def test_a_subclasss_rewards_are_stored(task, tmp_path):
    env = task(**FEW)
    env.reset(seed=0)
    played = [env.step(action)[1] for action in (0, 1, 2)]
    replay = through_a_file(env, tmp_path)
    assert [frame.reward for frame in replay][1:] == played
    assert replay.task == task.__name__
    assert [frame.reward for frame in replay.snapshot(2).replay()][1:] == played[:2]


def test_the_return_counts_them_in_a_native_env():
    env = PaysByStep(**FEW)
    env.reset(seed=0)
    env.step(0), env.step(0)
    envs = nlewrap.NetHackVectorEnv(tasks.NetHackScore, 1, max_episode_steps=3, **FEW)
    envs.restore(pickle.loads(pickle.dumps(env.snapshot())))
    assert envs.step([0])[4]["episode_return"][0] == 7 + 14 - 0.01
    assert [frame.reward for frame in envs.snapshot()[0].replay()] == [0, 7, 14, -0.01]


def test_an_episode_that_python_ended_stays_ended():
    env, other = EndsEarly(**FEW), EndsEarly(**FEW)
    env.reset(seed=0)
    assert [env.step(0)[2] for _ in range(3)] == [False, False, True]
    other.restore(pickle.loads(pickle.dumps(env.snapshot())))
    for ended in (env, other, copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        with pytest.raises(nlewrap.ResetNeededError):
            ended.step(0)


EVENTS = st.one_of(
    st.integers(0, 22),
    st.tuples(st.just("penalty_step"), st.sampled_from([-1.0, 0.5])),
    st.tuples(st.just("penalty_time"), st.sampled_from([-0.25, 0.0])),
    st.tuples(st.just("penalty_mode"), st.sampled_from(["linear", "always"])),
    st.tuples(st.sampled_from(["_allow_all_modes", "_allow_all_yn_questions"]), st.booleans()),
    st.sampled_from(["reseed", "go back"]),
)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(events=st.lists(EVENTS, min_size=10, max_size=60), task=st.sampled_from([tasks.NetHackScore, AddsInStep]))
def test_changes_in_the_middle_of_an_episode(events, task):
    env = task(**FEW)
    env.reset(seed=len(events))
    start, rewards = env.snapshot(), []
    for event in events:
        if isinstance(event, tuple):
            setattr(env, *event)
        elif event == "reseed":
            env.nethack.set_current_seeds(len(rewards), 1)
        elif event == "go back":
            env.restore(start)
            rewards = []
        else:
            rewards.append(env.step(event)[1])
    assert [frame.reward for frame in pickle.loads(pickle.dumps(env.snapshot().replay()))][1:] == rewards
    copied = pickle.loads(pickle.dumps(env))
    assert copied.step(0)[1:] == env.step(0)[1:]
    assert_same_frame(env.restore(start), copied.restore(start))


def test_wishes_that_a_game_has_yet_to_read_go_with_its_snapshot():
    game, other = (nlewrap.Game(("inv_strs",), "mon-hum-neu-mal", wizard=True, options=["legacy"]) for _ in range(2))
    game.reset(Seeds(1, 2), wizkit_items=["magic lamp"])
    other.restore(game.snapshot())
    for _ in range(4):
        assert_same_frame(game.step(ord(" "))[0], other.step(ord(" "))[0])
    assert b"lamp" in other.observe("inv_strs")["inv_strs"].tobytes()


def test_seeds_for_the_next_reset_are_pickled():
    env = tasks.NetHackScore(**FEW)
    env.seed(3, 4)
    assert pickle.loads(pickle.dumps(env)).reset()[1]["seeds"] == Seeds(3, 4)


def test_saving_keeps_a_files_mode(tmp_path):
    env = tasks.NetHackScore(**FEW)
    env.reset(seed=0)
    (tmp_path / "episode").touch(0o600)
    through_a_file(env, tmp_path)
    assert stat.S_IMODE(os.stat(tmp_path / "episode").st_mode) == 0o600


def names_in(data):
    """The modules and attributes that a pickle of protocol 2 imports."""
    return {argument for code, argument, _ in pickletools.genops(data) if code.name == "GLOBAL"}


def assert_names_nothing_private(thing):
    ours = [name for name in names_in(pickle.dumps(thing, 2)) if name.startswith("nlewrap")]
    assert ours
    assert [name for name in ours if "._" in name or " _" in name] == []


@as_recorded
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", sorted(RELEASED.parent.glob("released-*/[!a]*.pickle.gz")), ids=lambda path: path.name)
def test_a_new_pickle_of_each_public_kind_names_nothing_private(path, monkeypatch):
    monkeypatch.syspath_prepend(path.parent)
    monkeypatch.chdir(path.parent)
    stored = pickle.loads(gzip.decompress(path.read_bytes()))
    assert_names_nothing_private([stored, nlewrap.Seeds(1, 1)])


@pytest.mark.slow
def test_nor_does_that_of_any_id(monkeypatch):
    needs.module("minigrid")
    for name in (name for name in gym.registry if name.startswith("nlewrap/") and "Boxoban" not in name):
        with gym.make(name, **{"des_file": "corridor2.des"} if "Custom" in name else {}) as env:
            assert_names_nothing_private(env)


def test_a_newer_pickle_is_refused():
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        nlewrap.pickles.rebuild("snapshot", 99, {})
